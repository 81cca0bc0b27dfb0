package webgpu

// Handle names a buffer, a pipeline or a bind group of a Device. It is never 0, and never used for a second object.
type Handle uint32

// Usage is a set of WebGPU's GPUBufferUsage flags.
type Usage uint32

const (
	mapRead Usage = 1
	copySrc Usage = 4
	copyDst Usage = 8
	uniform Usage = 64
	storage Usage = 128
)

// Limits are those of a Device that decide where and how a step runs. Shaders stay within WebGPU's defaults for all others.
type Limits struct {
	// Binding is the most bytes that a shader can bind of one buffer.
	Binding int
	// Workgroups is the most in one dimension of a dispatch.
	Workgroups int
	// Software marks an adapter that is a program on the CPU, and so has few threads.
	Software bool
}

// Layout describes a bind group: a uniform buffer with a dynamic offset, a storage buffer, Reads read-only ones and, with Status, one more.
type Layout struct {
	Reads  uint32
	Status bool
}

// Binding is the first Size bytes of a buffer.
type Binding struct {
	Buffer Handle
	Size   uint32
}

// Dispatch runs X by Y workgroups. Params is the dynamic offset.
type Dispatch struct {
	Pipeline, Group Handle
	Params, X, Y    uint32
}

// Read copies a buffer's first bytes to Offset in the staging buffer, and from there to Into. The first copy is rounded up to 4 bytes.
type Read struct {
	Buffer Handle
	Offset int
	Into   []byte
}

// Device is a thin wrapper of a GPUDevice. A call that fails is reported by the next Submit.
type Device interface {
	Limits() Limits
	CreateBuffer(size int, usage Usage) Handle
	// CreatePipeline may compile in the background.
	CreatePipeline(source string, layout Layout) Handle
	CreateGroup(layout Layout, bindings []Binding) Handle
	// Destroy frees any object, once the work that was submitted is done.
	Destroy(object Handle)
	// Write takes effect before the next Submit. Its offset and size are multiples of 4.
	Write(buffer Handle, offset int, data []byte)
	// Submit runs the dispatches in one pass, and then the reads. It returns when those are done.
	Submit(dispatches []Dispatch, staging Handle, reads []Read) error
}
