package sim

import (
	"container/heap"
	"math/rand/v2"
	"time"
)

// instant is the time since the start of a run.
type instant = time.Duration

// longAgo is before any run, and forever after it.
const longAgo, forever instant = -1000 * time.Hour, 100_000 * time.Hour

var epoch = time.Date(2030, time.January, 7, 0, 0, 0, 0, time.UTC)

// agenda is simulated time, and what is due in it.
type agenda struct {
	now   instant
	tasks tasks
	added int
	// random is nil if no delay varies.
	random *rand.Rand
}

type task struct {
	at    instant
	order int
	do    func()
}

type tasks []*task

func (t tasks) Len() int      { return len(t) }
func (t tasks) Swap(i, j int) { t[i], t[j] = t[j], t[i] }
func (t *tasks) Push(x any)   { *t = append(*t, x.(*task)) }

func (t tasks) Less(i, j int) bool {
	return t[i].at < t[j].at || t[i].at == t[j].at && t[i].order < t[j].order
}

func (t *tasks) Pop() any {
	last := (*t)[len(*t)-1]
	*t = (*t)[:len(*t)-1]
	return last
}

func (a *agenda) time() time.Time { return epoch.Add(a.now) }

// after has do called in d. Time moves in whole milliseconds, which survive being stored.
func (a *agenda) after(d time.Duration, do func()) {
	a.added++
	heap.Push(&a.tasks, &task{a.now + (max(d, 0) + time.Millisecond - 1).Truncate(time.Millisecond), a.added, do})
}

func (a *agenda) next() *task { return heap.Pop(&a.tasks).(*task) }

// about returns between a half of d, and one and a half.
func (a *agenda) about(d time.Duration) time.Duration {
	if a.random == nil || d <= 0 {
		return d
	}
	return d/2 + time.Duration(a.random.Int64N(int64(d)))
}

// runOut does all that is due, however far off.
func (a *agenda) runOut() {
	for len(a.tasks) > 0 {
		t := a.next()
		a.now = t.at
		t.do()
	}
}
