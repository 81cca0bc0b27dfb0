package ops

import (
	"math"

	"ortolan/core/tensor"
)

// duels decides a support vector classifier, in which each pair of classes has a vote.
type duels struct {
	classes int
	// width is the number of scores: one for each pair, or with slopes, a probability for each class.
	width int
	// These have an entry for each pair. The slopes and offsets turn a margin into a probability.
	rho, slopes, offsets []float64
	// The rest is working space.
	votes           []int
	q, qp, estimate []float64
}

func (k Compilation) duels(classes int) *duels {
	pairs := classes * (classes - 1) / 2
	d := &duels{classes: classes, width: pairs, rho: k.numbers("rho"), slopes: k.numbers("prob_a"), offsets: k.numbers("prob_b"), votes: make([]int, classes)}
	requireLength("rho", len(d.rho), pairs)
	requireLength("prob_b", len(d.offsets), len(d.slopes))
	if d.slopes != nil {
		requireLength("prob_a", len(d.slopes), pairs)
		d.width, d.q, d.qp, d.estimate = classes, make([]float64, classes*classes), make([]float64, classes), make([]float64, classes)
	}
	return d
}

// decide takes, for each sample and class, what the class's vectors add to its margin against each other class. It gives the winners and the scores.
func (d *duels) decide(in, out []tensor.Tensor) {
	n, winners := d.classes, tensor.As[int32](out[0].Data)
	for row := range winners {
		sides, scores, pair := tensor.As[float32](in[0].Data)[row*n*(n-1):], tensor.As[float32](out[1].Data)[row*d.width:], 0
		clear(d.votes)
		clear(d.q)
		for i := range n {
			for j := i + 1; j < n; j, pair = j+1, pair+1 {
				margin := float64(sides[i*(n-1)+j-1]) + float64(sides[j*(n-1)+i]) + d.rho[pair]
				if margin > 0 {
					d.votes[i]++
				} else {
					d.votes[j]++
				}
				if d.slopes == nil {
					scores[pair] = float32(margin)
					continue
				}
				wins := min(max(1/(1+math.Exp(margin*d.slopes[pair]+d.offsets[pair])), 1e-7), 1-1e-7)
				d.q[i*n+i] += (1 - wins) * (1 - wins)
				d.q[j*n+j] += wins * wins
				d.q[i*n+j], d.q[j*n+i] = wins*(wins-1), wins*(wins-1)
			}
		}
		winners[row] = 0
		for class, votes := range d.votes {
			if votes > d.votes[winners[row]] {
				winners[row] = int32(class)
			}
		}
		if d.slopes != nil {
			d.couple(scores)
		}
	}
}

// couple finds the probabilities p that minimise pᵀqp, by the second method of Wu, Lin and Weng (2004).
// It stops where LIBSVM does, so that the result is the one that the trained model gives.
func (d *duels) couple(probabilities []float32) {
	n, p := d.classes, d.estimate
	for i := range p {
		p[i] = 1 / float64(n)
	}
	for range max(100, n) {
		objective, worst := 0.0, 0.0
		for i := range p {
			d.qp[i] = 0
			for j, entry := range d.q[i*n:][:n] {
				d.qp[i] += entry * p[j]
			}
			objective += p[i] * d.qp[i]
		}
		for _, slope := range d.qp {
			worst = max(worst, math.Abs(slope-objective))
		}
		if !(worst >= 0.005/float64(n)) {
			break
		}
		for i := range p {
			step := (objective - d.qp[i]) / d.q[i*n+i]
			shrink := 1 / (1 + step)
			objective = (objective + step*(step*d.q[i*n+i]+2*d.qp[i])) * shrink * shrink
			p[i] += step
			for j, entry := range d.q[i*n:][:n] {
				p[j], d.qp[j] = p[j]*shrink, (d.qp[j]+step*entry)*shrink
			}
		}
	}
	for i, probability := range p {
		if d.qp[i] != d.qp[i] {
			probability = math.NaN()
		}
		probabilities[i] = float32(probability)
	}
}
