package webgpu

import (
	"slices"

	"ortolan/core/limit"
	"ortolan/core/provider"
	"ortolan/webgpu/passes"
)

// task is a step on the GPU, with what happens to buffers around it. It holds no object of the device but pipelines.
type task struct {
	passes   []boundPass
	deadline *limit.Deadline
	// uploads come from the CPU, and imports are the caller's buffers. The others are written by the passes.
	uploads, imports, temporaries, results []provider.Operand
}

type boundPass struct {
	*passes.Pass
	pipeline Handle
	work     int
	// weights has an entry for each input that is a constant.
	weights []*weight
}

func (p *Provider) newTask(plan *planned) *task {
	if plan.bound == nil {
		p.bindPasses(plan)
	}
	return &task{passes: plan.bound, deadline: plan.deadline}
}

func (p *Provider) bindPasses(plan *planned) {
	for i := range plan.Passes {
		pass := boundPass{Pass: &plan.Passes[i], pipeline: p.pipeline(plan.Passes[i].Shader), work: workOf(&plan.Passes[i]), weights: make([]*weight, len(plan.Passes[i].In))}
		for k, in := range pass.In {
			if in.Constant != nil {
				pass.weights[k] = p.weightOf(in)
			}
		}
		plan.bound = append(plan.bound, pass)
	}
	for _, shader := range plan.Standby {
		p.pipeline(shader)
	}
}

func (p *Provider) perform(t *task) {
	for _, o := range t.uploads {
		o.Variable.Remote = p.stage(o.Variable.Data, false)
	}
	for _, o := range t.imports {
		o.Variable.Remote = p.regular(o.Variable.Remote.(*Buffer), sizeOf(o))
	}
	for _, o := range t.temporaries {
		o.Variable.Remote = p.pool.take(sizeOf(o), false, false)
	}
	for _, o := range t.results {
		o.Variable.Remote = p.pool.take(sizeOf(o), true, false)
	}
	for _, pass := range t.passes {
		buffers := [maxBindings]*Buffer{pass.Out.Variable.Remote.(*Buffer)}
		for i, w := range pass.weights {
			if w == nil {
				buffers[1+i] = pass.In[i].Variable.Remote.(*Buffer)
				continue
			}
			if w.buffer == nil {
				p.upload(w, pass.In[i])
			}
			buffers[1+i], w.buffer.run = w.buffer, p.pool.run
		}
		p.recordInParts(pass, t.deadline, buffers[:1+len(pass.In)])
	}
}

// stage copies bytes to a buffer of the pool.
func (p *Provider) stage(data []byte, result bool) *Buffer {
	buffer := p.pool.take(len(data), result, true)
	p.write(buffer, data)
	return buffer
}

func (p *Provider) releaseAll(buffers []*provider.Buffer) {
	for _, b := range buffers {
		p.pool.release(b.Remote.(*Buffer))
		b.Remote = nil
	}
}

// transfers is what a placement means for each variable.
type transfers struct {
	// downloads and releases are by step. A step's downloads come before it, and its releases after it.
	downloads, releases [][]*provider.Buffer
	fetched             []*provider.Buffer
	// lastUse is the last step at which a variable must be in a buffer of the pool.
	lastUse    map[*provider.Buffer]int
	downloaded map[*provider.Buffer]bool
}

// findDownloads fetches each result that the CPU needs at the first readback after it is made.
func (l *placement) findDownloads() *transfers {
	t := &transfers{
		downloads: make([][]*provider.Buffer, len(l.Steps)+1), releases: make([][]*provider.Buffer, len(l.Steps)+1),
		lastUse: map[*provider.Buffer]int{}, downloaded: map[*provider.Buffer]bool{},
	}
	need := func(operands []provider.Operand) {
		for _, o := range operands {
			switch i, made := l.producer[o.Variable]; {
			case t.downloaded[o.Variable]:
			case made && l.onGPU(i):
				next, _ := slices.BinarySearch(l.readbacks, i)
				at := l.readbacks[next]
				t.downloads[at], t.lastUse[o.Variable], t.downloaded[o.Variable] = append(t.downloads[at], o.Variable), at, true
			case slices.Contains(l.Remote, o.Variable):
				t.fetched, t.downloaded[o.Variable] = append(t.fetched, o.Variable), true
			}
		}
	}
	for i, step := range l.Steps {
		if !l.onGPU(i) {
			need(step.In)
		}
	}
	if l.Nested {
		need(l.Outputs)
	}
	return t
}

// assignBuffers gives each variable of the GPU steps a buffer from its first use to its last.
func (l *placement) assignBuffers(tasks []*task, t *transfers) {
	seen, outputs := map[*provider.Buffer]bool{}, map[*provider.Buffer]bool{}
	for _, o := range l.Outputs {
		outputs[o.Variable] = true
	}
	var pooled []*provider.Buffer
	use := func(step int, o provider.Operand, written bool) {
		v, task := o.Variable, tasks[step]
		if t.lastUse[v] = max(t.lastUse[v], step); seen[v] || v == nil {
			return
		}
		switch seen[v] = true; {
		case written && outputs[v] && !t.downloaded[v]:
			task.results = append(task.results, o)
		case written:
			task.temporaries, pooled = append(task.temporaries, o), append(pooled, v)
		case slices.Contains(l.Remote, v):
			task.imports = append(task.imports, o)
		default:
			task.uploads, pooled = append(task.uploads, o), append(pooled, v)
		}
	}
	for i, task := range tasks {
		for k := 0; task != nil && k < len(task.passes); k++ {
			for _, in := range task.passes[k].In {
				use(i, in.Operand, false)
			}
			use(i, task.passes[k].Out, true)
		}
	}
	for _, v := range pooled {
		t.releases[t.lastUse[v]] = append(t.releases[t.lastUse[v]], v)
	}
}

// Schedule implements provider.Accelerator.
func (p *Provider) Schedule(program *provider.Program) provider.Schedule {
	l := p.placeAll(program)
	if p.options.Tolerance != 0 {
		return p.verifying(l)
	}
	l.weigh(p.options.Selective)
	tasks, t := make([]*task, len(l.Steps)), l.findDownloads()
	for i, plan := range l.plans {
		if l.onGPU(i) {
			tasks[i] = p.newTask(plan)
		}
	}
	l.assignBuffers(tasks, t)
	steps := make([]provider.Placed, len(l.Steps))
	for i, task := range tasks {
		work := func() { p.perform(task) }
		if task == nil {
			work = l.OnCPU(i)
		}
		steps[i] = provider.Placed{Kernel: p.around(t.downloads[i], work, t.releases[i]), Reason: l.reasons[i]}
	}
	if end := len(steps); t.downloads[end] != nil {
		last, finish := steps[end-1].Kernel, p.around(t.downloads[end], func() {}, t.releases[end])
		steps[end-1].Kernel = func() { last(); finish() }
	}
	return provider.Schedule{Fetch: t.fetched, Steps: steps}
}

func (p *Provider) around(downloads []*provider.Buffer, work provider.Kernel, releases []*provider.Buffer) provider.Kernel {
	if downloads == nil && releases == nil {
		return work
	}
	return func() {
		if downloads != nil {
			p.Fetch(downloads...)
		}
		work()
		p.releaseAll(releases)
	}
}
