package server

import (
	"container/list"
	"sync"
)

// entryBytes is what the cache spends on a student beside their state and id.
const entryBytes = 400

// cache keeps the students who were used last, up to a number and a size. It never evicts one who is in use, so all who
// ask for a student meet at one entry, and one of them rebuilds it.
type cache struct {
	maxStudents int
	maxBytes    int64

	lock  sync.Mutex
	byID  map[string]*student
	byUse list.List // the latest first
	bytes int64
}

// lodging is the part of a student's entry that the cache's lock guards.
type lodging struct {
	// place is nil once the entry has been removed.
	place *list.Element
	users int
	bytes int64
}

func newCache(maxStudents int, maxBytes int64) *cache {
	return &cache{maxStudents: maxStudents, maxBytes: maxBytes, byID: map[string]*student{}}
}

// borrow returns a student's entry, making one if need be. The caller must give it back.
func (c *cache) borrow(id string) *student {
	c.lock.Lock()
	defer c.lock.Unlock()
	st := c.byID[id]
	if st == nil {
		st = &student{id: id, lane: newLane(1)}
		st.place, c.byID[id] = c.byUse.PushFront(st), st
		c.setBytes(st, 0)
	}
	c.byUse.MoveToFront(st.place)
	st.users++
	return st
}

// giveBack ends a use. The student stays for now, even if they alone are too large.
func (c *cache) giveBack(st *student) {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.trim()
	st.users--
}

// trim evicts students who are not in use, until the cache is within its bounds.
func (c *cache) trim() {
	for place := c.byUse.Back(); place != nil && (len(c.byID) > c.maxStudents || c.bytes > c.maxBytes); {
		oldest := place.Value.(*student)
		place = place.Prev()
		if oldest.users == 0 {
			c.evict(oldest)
		}
	}
}

// weigh notes the size of a student's state. The caller has the student's turn.
func (c *cache) weigh(st *student) {
	stateBytes := 0
	if st.state != nil {
		stateBytes = st.state.Bytes()
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	if st.place != nil {
		c.setBytes(st, stateBytes)
		c.trim()
	}
}

func (c *cache) setBytes(st *student, stateBytes int) {
	c.bytes -= st.bytes
	st.bytes = int64(entryBytes + len(st.id) + stateBytes)
	c.bytes += st.bytes
}

func (c *cache) evict(st *student) {
	c.byUse.Remove(st.place)
	delete(c.byID, st.id)
	c.bytes -= st.bytes
	st.place = nil
}

// Peek returns a student's entry, and does not count as a use.
func (c *cache) Peek(id string) (st *student, cached bool) {
	c.lock.Lock()
	defer c.lock.Unlock()
	st, cached = c.byID[id]
	return st, cached
}

// Remove drops a student's entry, even if it is in use.
func (c *cache) Remove(id string) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if st, cached := c.byID[id]; cached {
		c.evict(st)
	}
}

// Purge drops every entry.
func (c *cache) Purge() {
	c.lock.Lock()
	defer c.lock.Unlock()
	for _, st := range c.byID {
		c.evict(st)
	}
}

// Keys lists the students' ids, in no order.
func (c *cache) Keys() []string {
	c.lock.Lock()
	defer c.lock.Unlock()
	ids := make([]string, 0, len(c.byID))
	for id := range c.byID {
		ids = append(ids, id)
	}
	return ids
}

// size returns the number of students, and their bytes.
func (c *cache) size() (students int, bytes int64) {
	c.lock.Lock()
	defer c.lock.Unlock()
	return len(c.byID), c.bytes
}
