package fault

// MaxLogged bounds the faults that a Log keeps.
const MaxLogged = 1000

// Log lets a stage carry on after a fault, so that a checker finds them all. A nil Log lets every fault pass.
type Log struct {
	// Errors lists each fault once, in the order that they were raised.
	Errors []*Error
	seen   map[Error]bool
}

// Attempt reports whether work ended without a fault. One that no node has claimed is blamed on origin, which may be nil.
func (l *Log) Attempt(origin *Origin, work func()) bool {
	if l == nil {
		defer Blame(origin)
		work()
		return true
	}
	err := Try(func() { (*Log)(nil).Attempt(origin, work) })
	if err != nil {
		l.Add(err)
	}
	return err == nil
}

// Add records a fault, or with a nil Log raises it.
func (l *Log) Add(err *Error) {
	if l == nil {
		panic(err)
	}
	if l.seen == nil {
		l.seen = map[Error]bool{}
	}
	if !l.seen[*err] && len(l.Errors) < MaxLogged {
		l.seen[*err], l.Errors = true, append(l.Errors, err)
	}
}
