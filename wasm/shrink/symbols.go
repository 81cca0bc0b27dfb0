package main

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"
	"strings"
)

var le = binary.LittleEndian

// The places of fields in the runtime's moduledata, in words.
const (
	moduleNames     = 1
	moduleUnits     = 4
	moduleFiles     = 7
	modulePCTables  = 10
	moduleRecords   = 13
	moduleIndex     = 16
	moduleBuckets   = 19
	moduleFirstPC   = 20
	moduleFuncdata  = 40
	headerNameField = 32
)

// The places of fields in the runtime's _func, in bytes.
const (
	recordName        = 4
	recordDeferReturn = 12
	recordFrameSizes  = 16
	recordFiles       = 20
	recordTableCount  = 28
	recordUnit        = 32
	recordFlags       = 41
	recordDataCount   = 43
	recordSize        = 44
)

const (
	pcHeaderMagic = "\xf1\xff\xff\xff\x00\x00\x01\x08"
	assemblyFlag  = 4
	// stackMapTable is the only pcdata that the collector reads. Wasm has no asynchronous preemption.
	stackMapTable = 1
	noFuncdata    = ^uint32(0)
	// A function has 16 bits of PCs, and the runtime's findfunctab has a bucket for each 4096.
	pcBits             = 16
	bucketsPerFunction = 16
	bucketSize         = 20
)

// neededFuncdata are the pointer maps of arguments and locals, the stack objects and the open-coded defers.
//
// The trees of inlined calls go. recover reads them, but only so as to return nil
// where the deferred function did not call it directly, which no program has a use for.
var neededFuncdata = []int{0, 1, 2, 4}

// symbols is the runtime's table of functions, in the module's memory.
type symbols struct {
	memory, moduledata []byte
	functions          []*symbol
}

type symbol struct {
	name   string
	record []byte
	// entry is the function's first PC. All other PCs count from it.
	entry int64
	// frameSizes and stackMaps have a value for each PC.
	frameSizes, stackMaps []int32
}

func (s *symbol) field(offset int) int       { return int(le.Uint32(s.record[offset:])) }
func (s *symbol) setField(offset, value int) { le.PutUint32(s.record[offset:], uint32(value)) }
func (s *symbol) assembly() bool             { return s.record[recordFlags]&assemblyFlag != 0 }

func (t *symbols) word(index int) int { return int(le.Uint64(t.moduledata[8*index:])) }

func (t *symbols) slice(index int) []byte { return t.memory[t.word(index):][:t.word(index+1)] }

func readSymbols(memory []byte) *symbols {
	header := bytes.LastIndex(memory, []byte(pcHeaderMagic))
	expect(header >= 0, "there is no table of functions")
	names := uint64(header) + le.Uint64(memory[header+headerNameField:])
	moduledata := bytes.Index(memory, le.AppendUint64(le.AppendUint64(nil, uint64(header)), names))
	expect(moduledata >= 0, "there is no moduledata")

	t := &symbols{memory: memory, moduledata: memory[moduledata:]}
	for i := range t.word(moduleIndex+1) - 1 {
		s := &symbol{entry: int64(t.word(moduleFirstPC) + i<<pcBits)}
		s.record = t.slice(moduleRecords)[le.Uint32(memory[t.word(moduleIndex)+8*i+4:]):]
		name, _, _ := bytes.Cut(t.slice(moduleNames)[s.field(recordName):], []byte{0})
		s.name = string(name)
		s.frameSizes = t.decode(s.field(recordFrameSizes))
		if s.field(recordTableCount) > stackMapTable {
			s.stackMaps = t.decode(s.field(recordSize + 4*stackMapTable))
		}
		t.functions = append(t.functions, s)
	}
	return t
}

// decode reads a table that holds pairs of a change in value and a number of PCs. Offset 0 means no table.
func (t *symbols) decode(offset int) (values []int32) {
	r, value := reader(t.slice(modulePCTables)[offset:]), int32(-1)
	for offset != 0 && (values == nil || r[0] != 0) {
		change := int32(r.unsigned())
		value += change>>1 ^ -(change & 1)
		values = append(values, slices.Repeat([]int32{value}, r.unsigned())...)
	}
	return values
}

func encode(values []int32) (table []byte) {
	last := int32(-1)
	for len(values) > 0 {
		n := 1
		for n < len(values) && values[n] == values[0] {
			n++
		}
		table = appendUnsigned(binary.AppendVarint(table, int64(values[0]-last)), n)
		last, values = values[0], values[n:]
	}
	return append(table, 0)
}

// pool fills a region with entries, each once. Offset 0 stays free.
type pool struct {
	region  []byte
	used    int
	offsets map[string]int
}

func newPool(region []byte) *pool {
	clear(region)
	return &pool{region: region, used: 1, offsets: map[string]int{"\x00": 0}}
}

func (p *pool) add(entry []byte) int {
	offset, known := p.offsets[string(entry)]
	if !known {
		offset, p.offsets[string(entry)] = p.used, p.used
		p.used += copy(p.region[offset:][:len(entry):len(p.region)-offset], entry)
	}
	return offset
}

// standIn keeps what the runtime reads from a name: whether the function is its own, and the form of a method's wrapper.
func standIn(name string) string {
	switch {
	case strings.HasPrefix(name, "runtime."):
		return "runtime.(*?).?\x00"
	case strings.Contains(name, ".(*"):
		return "main.(*?).?\x00"
	}
	return "\x00"
}

// strip writes the functions' tables back, and zeroes all that only tracebacks read. Nothing moves that others point at.
func (t *symbols) strip() {
	clear(t.slice(moduleFiles))
	clear(t.memory[t.word(moduleUnits):t.word(moduleFiles)])
	names, tables := newPool(t.slice(moduleNames)), newPool(t.slice(modulePCTables))
	needed := map[int]bool{}
	for i, s := range t.functions {
		s.setField(recordName, names.add([]byte(standIn(s.name))))
		s.setField(recordFrameSizes, tables.add(encode(s.frameSizes)))
		clear(s.record[recordFiles:recordTableCount])
		clear(s.record[recordUnit:][:8])
		funcdata := recordSize + 4*s.field(recordTableCount)
		clear(s.record[recordSize:funcdata])
		if s.stackMaps != nil {
			s.setField(recordSize+4*stackMapTable, tables.add(encode(s.stackMaps)))
		}
		for kind := range int(s.record[recordDataCount]) {
			offset, keep := s.field(funcdata+4*kind), slices.Contains(neededFuncdata, kind)
			needed[offset] = needed[offset] || keep
			if !keep {
				s.setField(funcdata+4*kind, int(noFuncdata))
			}
		}
		t.thinBuckets(i)
	}
	delete(needed, int(noFuncdata))
	offsets := slices.Sorted(maps.Keys(needed))
	for i, end := range offsets[1:] {
		if !needed[offsets[i]] {
			clear(t.memory[t.word(moduleFuncdata):][offsets[i]:end])
		}
	}
}

// thinBuckets zeroes the buckets that hardly any function reaches. A bucket only says where a search starts, so 0 is always right.
func (t *symbols) thinBuckets(function int) {
	buckets := t.memory[t.word(moduleBuckets)+function*bucketsPerFunction*bucketSize:]
	if function < len(t.functions)-1 {
		clear(buckets[bucketSize : bucketsPerFunction*bucketSize])
	}
}
