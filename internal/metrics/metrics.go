// Package metrics is what Prometheus scrapes. Every series is there from the
// start, at zero, so that the first of anything shows as an increase. No label
// holds anything that a visitor wrote.
package metrics

import (
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// The providers whose answers are timed.
const (
	SMTP     = "smtp"
	Resend   = "resend"
	Listmonk = "listmonk"
	Webhook  = "webhook"
)

// Metrics are those of one replica.
type Metrics struct {
	registry *prometheus.Registry
	funnel   funnelMetrics
	// byList are the counters whose label is a list.
	byList []*prometheus.CounterVec

	providerTime, requestTime *prometheus.HistogramVec
}

// New makes the series that depend on no list.
func New(version string) *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "assent_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": version},
		},
			func() float64 { return 1 }))
	m.funnel = m.newFunnel()
	m.providerTime = m.histogram("assent_provider_request_duration_seconds",
		"Time that the SMTP server, Resend, listmonk or a webhook endpoint took over one request.",
		prometheus.ExponentialBuckets(0.005, 2.5, 10), label{"provider",
			[]string{SMTP, Resend, Listmonk, Webhook}}, label{"outcome", []string{"ok", "failed"}})
	m.requestTime = m.histogram("assent_http_request_duration_seconds", "Time that Assent took over one HTTP request.",
		prometheus.ExponentialBuckets(0.001, 2.5, 11), label{"status", statusClasses})
	return m
}

// Handler serves the metrics. If the database is down, it still serves the counters.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

// TimeProvider records the duration of one request to a provider.
func (m *Metrics) TimeProvider(provider string, took time.Duration, ok bool) {
	outcome := "failed"
	if ok {
		outcome = "ok"
	}
	m.providerTime.WithLabelValues(provider, outcome).Observe(took.Seconds())
}

var statusClasses = []string{"2xx", "3xx", "4xx", "5xx"}

// TimeRequest records the duration of one request that was served.
func (m *Metrics) TimeRequest(status int, took time.Duration) {
	m.requestTime.WithLabelValues(statusClasses[min(max(status/100, 2), 5)-2]).Observe(took.Seconds())
}

// label is a name and all of its values.
type label struct {
	name   string
	values []string
}

// combinations returns the labels' names, and each choice of a value for each.
func combinations(labels []label) (names []string, all [][]string) {
	all = [][]string{nil}
	for _, l := range labels {
		var longer [][]string
		for _, shorter := range all {
			for _, value := range l.values {
				longer = append(longer, append(slices.Clip(shorter), value))
			}
		}
		names, all = append(names, l.name), longer
	}
	return names, all
}

func (m *Metrics) counter(name, help string, labels ...label) *prometheus.CounterVec {
	names, all := combinations(labels)
	counter := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, names)
	for _, values := range all {
		counter.WithLabelValues(values...)
	}
	m.registry.MustRegister(counter)
	return counter
}

func (m *Metrics) histogram(name, help string, buckets []float64, labels ...label) *prometheus.HistogramVec {
	names, all := combinations(labels)
	histogram := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, names)
	for _, values := range all {
		histogram.WithLabelValues(values...)
	}
	m.registry.MustRegister(histogram)
	return histogram
}
