package neural

import (
	"errors"
	"sync"

	"mastery/internal/base/sparse"
	"mastery/internal/engine/graph"
	"mastery/internal/features"
	"mastery/internal/model/forest"
	"mastery/internal/model/learn"
)

// A step that predicts on a device has at most this many rows, and fewer where they would hold more values than this.
const offloadedRows, offloadedValues = 4096, 1 << 23

// offloadedWindows is the most windows in such a step.
const offloadedWindows = 64

// offloaded is a predictor on a device. Goroutines take their rows through the members in the same order, so
// the members work at the same time.
type offloaded struct {
	device  graph.Device
	members []offloadedMember
	// forests stay on the host.
	forests forest.Stack
	// rows bounds the rows of a call.
	rows int
}

// offloadedMember has no runner until rows show how wide they are.
type offloadedMember struct {
	mutex    sync.Mutex
	plan     *graph.Plan
	runner   graph.Runner
	capacity graph.Capacity
	schedule schedule
}

// Offload implements learn.Offloader.
func (p *Predictor) Offload(device graph.Device, rows int) learn.DeviceBatcher {
	o := &offloaded{device: device, members: make([]offloadedMember, len(p.plans)), forests: p.forests, rows: rows}
	for i, plan := range p.plans {
		o.members[i].plan, o.members[i].schedule.window = plan, plan.Window
	}
	return o
}

func (o *offloaded) PredictEncoded(encoded *features.Encoded, p []float32) error {
	if encoded.Len() == 0 {
		return nil
	}
	// Several members share one copy of the rows.
	if keeper, ok := o.device.(graph.Keeper); ok && len(o.members) > 1 {
		release, err := keeper.Keep(&encoded.Examples)
		if err != nil {
			return err
		} else if release != nil {
			return errors.Join(o.average(encoded, p), release())
		}
	}
	return o.average(encoded, p)
}

func (o *offloaded) average(encoded *features.Encoded, p []float32) error {
	logits := make([]float32, encoded.Len())
	for i := range o.members {
		if err := o.predict(&o.members[i], &encoded.Examples, logits); err != nil {
			return err
		}
		averageInto(p, encoded.Rows, logits, i)
	}
	o.forests.BlendEncoded(encoded, p)
	return nil
}

func (o *offloaded) predict(m *offloadedMember, examples *sparse.Examples, logits []float32) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if !m.holds(examples) {
		if err := m.close(); err != nil {
			return err
		}
		m.capacity = o.capacity(m.plan, examples)
		runner, err := o.device.Load(m.plan, m.capacity, graph.Predicting)
		if err != nil {
			return err
		}
		m.runner = runner
	}
	m.schedule.arrange(examples, m.capacity, nil)
	return m.runner.Predict(examples, m.schedule.steps, logits)
}

// capacity leaves room for rows half as wide again as these, so that a member is seldom loaded twice.
func (o *offloaded) capacity(plan *graph.Plan, examples *sparse.Examples) (c graph.Capacity) {
	values := rowValues(plan)
	for _, input := range examples.Inputs {
		widest := input.Widest + input.Widest/2 + 1
		c.Widest, values = append(c.Widest, widest), values+2*widest // an id and a value for each entry
	}
	if c.Rows = max(min(o.rows, offloadedRows, offloadedValues/values), 1); plan.Recurrent() {
		c.Window = min(predictionWindow, c.Rows)
		c.Lanes = c.Rows / c.Window
	}
	if plan.Window > 0 {
		c.Window = graph.Overlapping(plan.Window).Longest()
		c.Rows, c.Lanes = max(c.Rows, c.Window), offloadedWindows
	}
	return c
}

func (m *offloadedMember) holds(examples *sparse.Examples) bool {
	for i, input := range examples.Inputs {
		if m.runner == nil || input.Widest > m.capacity.Widest[i] {
			return false
		}
	}
	return true
}

func (m *offloadedMember) close() (err error) {
	if m.runner != nil {
		err, m.runner = m.runner.Close(), nil
	}
	return err
}

func (o *offloaded) Close() (err error) {
	for i := range o.members {
		err = errors.Join(err, o.members[i].close())
	}
	return err
}
