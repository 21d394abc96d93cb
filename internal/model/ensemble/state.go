package ensemble

import "mastery/internal/base/checkpoint"

// A state has each member's own state or finished weights under its prefix, and the epochs of each.
const finishedPrefix, epochsTensor = "finished/", "epochs"

func (e *learner) Save() (checkpoint.Tensors, error) {
	tensors := checkpoint.Tensors{}
	var epochs []int64
	for _, m := range e.members {
		state := m.restored
		if m.learner != nil {
			var err error
			if state, err = m.learner.Save(); err != nil {
				return nil, err
			}
		}
		tensors.Add(m.Prefix, state)
		tensors.Add(finishedPrefix+m.Prefix, m.weights)
		epochs = append(epochs, m.epochs)
	}
	checkpoint.Share(tensors, epochsTensor, epochs)
	return tensors, nil
}

func (e *learner) Restore(tensors checkpoint.Tensors) error {
	for _, m := range e.members {
		m.restored = tensors.Under(m.Prefix)
		if weights := tensors.Under(finishedPrefix + m.Prefix); len(weights) > 0 {
			m.weights = weights
		}
	}
	epochs, err := checkpoint.View[int64](tensors, epochsTensor, len(e.members))
	for i := range epochs {
		e.members[i].epochs = epochs[i]
	}
	return err
}
