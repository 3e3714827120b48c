package httpserver

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/sandboxed"
)

// metrics are in two sets. The public one names no tool or agent.
type metrics struct{ public, named *prometheus.Registry }

func newMetrics(ctx context.Context, kit *toolkit.Kit, sessions *sandboxed.Sessions) *metrics {
	m := &metrics{prometheus.NewRegistry(), prometheus.NewRegistry()}
	m.public.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	public := promauto.With(m.public)
	calls := public.NewCounterVec(prometheus.CounterOpts{Name: "belljar_calls_total", Help: "Calls that have ended."}, []string{"status"})
	byTool := promauto.With(m.named).NewCounterVec(prometheus.CounterOpts{Name: "belljar_tool_calls_total", Help: "Calls that have ended, of tools that exist."}, []string{"tool", "status"})
	seconds := public.NewHistogram(prometheus.HistogramOpts{Name: "belljar_call_seconds", Help: "How long calls ran.", Buckets: prometheus.ExponentialBuckets(0.001, 4, 9)})
	denials := public.NewCounter(prometheus.CounterOpts{Name: "belljar_denials_total", Help: "What the sandbox refused."})
	missed := public.NewCounter(prometheus.CounterOpts{Name: "belljar_events_missed_total", Help: "Events that came too fast to be counted here."})
	gauge := func(name, help string, value func() int64) {
		public.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(value()) })
	}
	gauge("belljar_approvals_pending", "Calls that await a decision.", func() int64 {
		count, _ := kit.Backlog(context.WithoutCancel(ctx))
		return int64(count)
	})
	if sessions != nil {
		gauge("belljar_sessions", "Live Python sessions.", func() int64 { count, _ := sessions.Usage(); return int64(count) })
		gauge("belljar_session_bytes", "The state that they hold.", func() int64 { _, bytes := sessions.Usage(); return bytes })
	}
	calls.WithLabelValues(string(toolkit.OK))

	events := kit.Subscribe(ctx)
	go func() {
		for e := range events {
			if missed.Add(float64(e.Missed)); e.Type != toolkit.ToolFinished {
				continue
			}
			calls.WithLabelValues(string(e.Status)).Inc()
			if denials.Add(float64(len(e.Denials))); e.Attempts > 0 {
				seconds.Observe(e.DurationMS / 1000)
			}
			if e.Signature != "" { // any other name is the model's own, and there could be no end of them
				byTool.WithLabelValues(e.Tool, string(e.Status)).Inc()
			}
		}
	}()
	return m
}

func (s *Server) serveMetrics(r *request) error {
	sets := prometheus.Gatherers{s.metrics.public}
	if r.approver {
		sets = append(sets, s.metrics.named)
	}
	promhttp.HandlerFor(sets, promhttp.HandlerOpts{}).ServeHTTP(r.w, r.Request)
	return nil
}
