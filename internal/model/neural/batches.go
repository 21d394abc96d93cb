package neural

import (
	"mastery/internal/base/random"
	"mastery/internal/base/sparse"
	"mastery/internal/engine/graph"
	"mastery/internal/features"
	"mastery/internal/model/learn"
)

// place is where the next step is: the epoch, the number of shards passed in it, and the steps passed in the shard.
type place struct{ epoch, shard, step int }

// batches walks through a data set epoch after epoch. Each epoch shuffles the shards, and the rows or students of each.
type batches struct {
	set       learn.Dataset
	capacity  graph.Capacity
	seed      uint64
	averaging bool

	place
	// loaded is the shard of place, which schedule cuts into steps, or nil until it is needed.
	loaded   *features.Encoded
	buffer   features.Encoded
	schedule schedule
}

func (b *batches) seek(to place) { b.place, b.loaded = to, nil }

// next returns some steps with the examples that they index, and whether they end the epoch.
func (b *batches) next() (examples *sparse.Examples, steps []graph.Step, last bool, err error) {
	if b.loaded == nil {
		if err := b.load(); err != nil {
			return nil, nil, false, err
		}
	}
	all, count := b.schedule.steps, stepsAtOnce
	if b.schedule.window > 0 {
		count = windowStepsAtOnce
	}
	if b.averaging {
		count = min(count, (len(all)+leastAverages-1)/leastAverages)
	}
	examples, steps = &b.loaded.Examples, all[b.step:min(b.step+count, len(all))]
	if b.step += len(steps); b.step == len(all) {
		b.seek(place{b.epoch, b.shard + 1, 0})
		if last = b.shard == b.set.Shape().Shards; last {
			b.seek(place{epoch: b.epoch + 1})
		}
	}
	return examples, steps, last, nil
}

// load fetches the shard of the present place, and cuts it into steps.
func (b *batches) load() (err error) {
	shards := b.set.Shape().Shards
	order := random.Stream(b.seed, "shards", b.epoch).Perm(shards)
	if b.loaded, err = b.set.Shard(order[b.shard], &b.buffer); err != nil {
		return err
	}
	b.schedule.arrange(&b.loaded.Examples, b.capacity, random.Stream(b.seed, "order", b.epoch*shards+b.shard))
	return nil
}
