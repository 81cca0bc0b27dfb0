package limit

import (
	"time"

	"ortolan/core/fault"
)

// workPerLook is about a millisecond of multiplications on the portable kernels.
const workPerLook = 1 << 20

var epoch = time.Now()

// Deadline ends a run that takes too long. Nothing can interrupt wasm, so long work has to ask. A nil Deadline never passes.
type Deadline struct {
	// started counts from epoch. A time.Time here would make the linker keep its formatting and time zones, in every download.
	started, allowed time.Duration
	// work is what has been spent since the last look at the clock.
	work int
	// ration is set within Ration, and is the work that is left.
	ration *int
}

// Start begins a run. With 0 allowed, it may take any time.
func (d *Deadline) Start(allowed time.Duration) {
	if d.allowed = allowed; allowed != 0 {
		d.started = time.Since(epoch)
	}
}

// Set reports whether the current run has a time limit.
func (d *Deadline) Set() bool { return d != nil && d.allowed != 0 }

// Left is the time that remains of a limit that is Set.
func (d *Deadline) Left() time.Duration { return d.allowed - (time.Since(epoch) - d.started) }

// Check raises a fault if the time is up.
func (d *Deadline) Check() {
	if d.Set() {
		d.look()
	}
}

// Spend is Check for inner loops. It looks at the clock only once enough work, counted in multiplications, has added up.
func (d *Deadline) Spend(work int) {
	if d != nil && (d.allowed != 0 || d.ration != nil) {
		d.spend(work)
	}
}

func (d *Deadline) spend(work int) {
	const perCall = 16
	if d.ration != nil {
		if *d.ration -= work + perCall; *d.ration < 0 {
			fault.Raise(fault.TimedOut, "the ration of work is used up")
		}
	} else if d.work += work + perCall; d.work >= workPerLook {
		d.look()
	}
}

// Ration runs a task that is bounded by work, and not by the clock. What it spends comes off left. It reports false if that stopped it.
func (d *Deadline) Ration(left *int, task func()) bool {
	d.ration = left
	err := fault.Try(task)
	if d.ration = nil; err != nil && *left >= 0 {
		panic(err)
	}
	return err == nil
}

func (d *Deadline) look() {
	if d.work = 0; d.Left() < 0 {
		fault.Raise(fault.TimedOut, "the run passed its time limit of %g ms", d.allowed.Seconds()*1000)
	}
}
