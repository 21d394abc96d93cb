package main

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"time"
)

// testReplicas sends one student's answers to two replicas at once, some late and some to both, and now and then erases
// the student. After each round, both must predict to the bit what a lone server does.
func (r *rig) testReplicas() error {
	const rounds, clients = 300, 4
	database, err := r.newDatabase("postgres")
	if err != nil {
		return err
	}
	var replicas [2]*process
	for i := range replicas {
		if replicas[i], err = r.serve(database); err != nil {
			return err
		}
		defer replicas[i].kill()
	}
	lone, err := r.serveNew("sqlite")
	if err != nil {
		return err
	}
	defer lone.kill()

	// Every answer must be dated after the erasures, and less than a day ahead.
	const step = 5 * time.Second
	now, differed, distinct := time.Now().Add(2*time.Hour).Truncate(time.Minute), 0, map[string]bool{}
	for round := range rounds {
		if round%100 == 50 {
			_, first := replicas[round/100%2].call("DELETE", "/v1/students/ada", "")
			if _, second := lone.call("DELETE", "/v1/students/ada", ""); cmp.Or(first, second) != nil {
				return cmp.Or(first, second)
			}
		}
		now = now.Add(time.Duration(1+round%7*round%50) * step)
		questions := questionsAt(now.Add(step), r.items[:min(len(r.items), 5)]...)
		if err := together(1+round%clients, uint64(round), func(client int, random *rand.Rand) error {
			// No two times are equal, since ties would go by arrival.
			a := r.newAnswer(random, now.Add(time.Duration(round*clients+client)*time.Millisecond))
			if random.IntN(10) == 0 {
				a.Time = a.Time.Add(-time.Duration(random.IntN(600)) * step)
			}
			_, first := replicas[random.IntN(2)].post("ada", a)
			_, second := replicas[random.IntN(2)].predict("ada", questions)
			_, third := replicas[random.IntN(2)].post("ada", a)
			_, fourth := lone.post("ada", a)
			return cmp.Or(first, second, third, fourth)
		}); err != nil {
			return err
		}
		want, err := lone.predict("ada", questions)
		if err != nil {
			return err
		}
		distinct[string(want)] = true
		for _, replica := range replicas {
			if got, err := replica.predict("ada", questions); err != nil {
				return err
			} else if !bytes.Equal(got, want) {
				differed++
			}
		}
	}
	r.report(differed == 0 && len(distinct) > 1, "two replicas: %d of %d replies differed from one server's, which took %d values", differed, 2*rounds, len(distinct))
	return nil
}
