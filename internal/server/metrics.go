package server

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

const (
	// bins part predictions by their probability, for calibration.
	bins = 10
	// recentAnswers is how many answers the live gauges rest on.
	recentAnswers = 10_000
)

// metrics has no label that a client could choose.
type metrics struct {
	registry                           *prometheus.Registry
	requests                           *prometheus.CounterVec
	latency                            *prometheus.HistogramVec
	stored, repeated, rebuilt, logLoss prometheus.Counter
	byBin                              [bins]struct{ answers, predicted, correct prometheus.Counter }
	recent                             window
}

func newMetrics(s *Server) *metrics {
	m := &metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	made := promauto.With(m.registry)
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return made.NewCounterVec(prometheus.CounterOpts{Namespace: "mastery", Name: name, Help: help}, labels)
	}
	gauge := func(name, help string, value func() float64) {
		made.NewGaugeFunc(prometheus.GaugeOpts{Namespace: "mastery", Name: name, Help: help}, value)
	}

	m.requests = counters("requests_total", "Requests by route and status.", "route", "code")
	m.latency = made.NewHistogramVec(prometheus.HistogramOpts{
		Namespace: "mastery", Name: "request_duration_seconds", Help: "The time taken to answer, by route.",
		Buckets: prometheus.ExponentialBuckets(50e-6, 2, 18),
	}, []string{"route"})
	m.stored = counters("answers_stored_total", "New answers.").WithLabelValues()
	m.repeated = counters("answers_repeated_total", "Answers that were sent again.").WithLabelValues()
	m.rebuilt = counters("students_rebuilt_total", "States that were made anew from a student's answers.").WithLabelValues()
	gauge("students_cached", "Students in the cache.", func() float64 {
		students, _ := s.students.size()
		return float64(students)
	})
	gauge("live_items_behind", "1 while the items have answers to learn from.", func() float64 {
		return indicator(s.learner.isBehind())
	})
	gauge("cache_bytes", "The memory that they hold.", func() float64 {
		_, bytes := s.students.size()
		return float64(bytes)
	})
	gauge("database_up", "1 if the database answered the last poll.", func() float64 { return indicator(!s.away.Load()) })
	gauge("model_error", "1 while the model's file cannot be used.", func() float64 { return indicator(*s.models.trouble.Load() != "") })

	m.logLoss = counters("scored_log_loss_total", "The sum of the scored answers' log loss.").WithLabelValues()
	answers := counters("scored_answers_total", "Scored answers, by the lowest probability of their bin.", "bin")
	predicted := counters("scored_predicted_total", "The sum of the scored answers' probabilities.", "bin")
	correct := counters("scored_correct_total", "Scored answers that were correct.", "bin")
	for bin := range m.byBin {
		label, of := fmt.Sprintf("%.1f", float64(bin)/bins), &m.byBin[bin]
		of.answers, of.predicted, of.correct = answers.WithLabelValues(label), predicted.WithLabelValues(label), correct.WithLabelValues(label)
	}
	gauge("live_log_loss", "The mean log loss of this model's recent answers.", func() float64 { return m.recent.scores().logLoss })
	gauge("live_baseline_log_loss", "That of always predicting their success rate.", func() float64 { return m.recent.scores().baseline })
	gauge("live_calibration_error", "Their expected calibration error, in ten bins.", func() float64 { return m.recent.scores().calibration })
	return m
}

func (m *metrics) served(route string, status int, took time.Duration) {
	route = cmp.Or(route, "none")
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
	m.latency.WithLabelValues(route).Observe(took.Seconds())
}

// scored is an answer's outcome, 0 or 1, and the probability that the model gave it beforehand.
type scored struct{ p, outcome float64 }

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func (s scored) bin() int { return min(int(s.p*bins), bins-1) }

func (s scored) logLoss() float64 {
	const least = 1e-7 // a float32 rounds a higher probability to certainty
	p := min(max(s.p, least), 1-least)
	return -s.outcome*math.Log(p) - (1-s.outcome)*math.Log1p(-p)
}

func (m *metrics) score(p float64, correct bool) {
	answer := scored{p, indicator(correct)}
	bin := &m.byBin[answer.bin()]
	bin.answers.Inc()
	bin.predicted.Add(p)
	bin.correct.Add(answer.outcome)
	m.logLoss.Add(answer.logLoss())
	m.recent.add(answer)
}

// window holds the latest scored answers.
type window struct {
	sync.Mutex
	ring  [recentAnswers]scored
	added int
}

func (w *window) add(answer scored) {
	w.Lock()
	defer w.Unlock()
	w.ring[w.added%recentAnswers] = answer
	w.added++
}

func (w *window) reset() {
	w.Lock()
	defer w.Unlock()
	w.added = 0
}

// scores are NaN while there is no answer.
func (w *window) scores() (scores struct{ logLoss, baseline, calibration float64 }) {
	w.Lock()
	defer w.Unlock()
	answers := w.ring[:min(w.added, recentAnswers)]
	var excess [bins]float64
	var loss, correct, miss float64
	for _, answer := range answers {
		loss, correct = loss+answer.logLoss(), correct+answer.outcome
		excess[answer.bin()] += answer.p - answer.outcome
	}
	for _, sum := range excess {
		miss += math.Abs(sum)
	}
	n := float64(len(answers))
	scores.logLoss, scores.baseline, scores.calibration = loss/n, scored{correct / n, correct / n}.logLoss(), miss/n
	return scores
}
