package webgpu

import "bytes"

// FillPool overwrites every pooled buffer.
func (p *Provider) FillPool(value byte) {
	for _, buffers := range p.pool.classes {
		for _, b := range buffers {
			p.device.Write(b.Handle, 0, bytes.Repeat([]byte{value}, b.Size))
		}
	}
}
