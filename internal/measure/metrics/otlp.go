package metrics

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	defaultInterval = time.Minute // OpenTelemetry's
	exportTimeout   = 3 * time.Second
)

// An Exporter pushes a registry to a collector, as OTLP/HTTP in JSON.
type Exporter struct {
	endpoint *url.URL
	header   http.Header
	resource []attribute
	interval time.Duration
}

// NewExporter returns an exporter to a collector's URL, to which /v1/metrics is
// added if it has no path. The rest comes from OpenTelemetry's usual variables.
func NewExporter(collector string) (*Exporter, error) {
	endpoint, err := url.Parse(collector)
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.Host == "" {
		return nil, errors.New("the collector's URL must be like http://localhost:4318")
	}
	if strings.Trim(endpoint.Path, "/") == "" {
		endpoint.Path = "/v1/metrics"
	}
	e := &Exporter{endpoint: endpoint, header: http.Header{"Content-Type": {"application/json"}}, interval: defaultInterval}
	for name, value := range pairs(cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_METRICS_HEADERS"), os.Getenv("OTEL_EXPORTER_OTLP_HEADERS"))) {
		e.header.Set(name, value)
	}
	if millis, err := strconv.Atoi(os.Getenv("OTEL_METRIC_EXPORT_INTERVAL")); err == nil && millis > 0 {
		e.interval = time.Duration(millis) * time.Millisecond
	}
	// Sums are cumulative, so each process needs an identity of its own.
	resource := map[string]string{"service.name": "tokpare", "service.instance.id": rand.Text()}
	maps.Copy(resource, pairs(os.Getenv("OTEL_RESOURCE_ATTRIBUTES")))
	resource["service.name"] = cmp.Or(os.Getenv("OTEL_SERVICE_NAME"), resource["service.name"])
	for _, key := range slices.Sorted(maps.Keys(resource)) {
		e.resource = append(e.resource, attribute{key, resource[key]})
	}
	return e, nil
}

// pairs reads a list such as a=1,b=two%20words.
func pairs(list string) map[string]string {
	values := make(map[string]string)
	for pair := range strings.SplitSeq(list, ",") {
		if key, value, ok := strings.Cut(pair, "="); ok {
			if decoded, err := url.PathUnescape(value); err == nil {
				value = decoded
			}
			values[strings.TrimSpace(key)] = strings.TrimSpace(value)
		}
	}
	return values
}

// Start exports at intervals, and once more when stop is called. A failure is
// reported once and loses nothing, since the next export holds the same sums.
func (e *Exporter) Start(r *Registry, warn func(message string)) (stop func()) {
	stopping, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		for failing, last := false, false; !last; {
			select {
			case <-stopping:
				last = true
			case <-time.After(e.interval):
			}
			err := e.export(r)
			if errors.Is(err, errPartial) && !failing {
				warn(fmt.Sprintf("metrics were sent to %s, but %v", e.endpoint.Host, err))
			} else if err != nil && !failing {
				warn(fmt.Sprintf("cannot export metrics to %s: %v", e.endpoint.Host, err))
			}
			failing = err != nil
		}
	}()
	return func() {
		close(stopping)
		<-done
	}
}

func (e *Exporter) export(r *Registry) error {
	var metrics []object
	for _, all := range r.snapshot() {
		metrics = append(metrics, otlpMetric(all, r.start, time.Now()))
	}
	if metrics == nil {
		return nil
	}
	body, err := json.Marshal(object{"resourceMetrics": []object{{
		"resource":     object{"attributes": otlpAttributes(e.resource)},
		"scopeMetrics": []object{{"scope": object{"name": "tokpare"}, "metrics": metrics}},
	}}})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), exportTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.endpoint.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = e.header
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return errors.New("it answered " + response.Status)
	}
	return partialFailure(response.Body)
}

// partialFailure returns what a collector says in a successful response: that it
// has rejected some points, or has a warning.
func partialFailure(body io.Reader) error {
	const longestResponse, longestMessage = 64 << 10, 300
	var response struct {
		PartialSuccess struct {
			RejectedDataPoints json.Number // which may come in quotes
			ErrorMessage       string
		}
	}
	_ = json.NewDecoder(io.LimitReader(body, longestResponse)).Decode(&response) // most have nothing to say
	rejected, message := cmp.Or(response.PartialSuccess.RejectedDataPoints, "0"), response.PartialSuccess.ErrorMessage
	if rejected == "0" && message == "" {
		return nil
	}
	return fmt.Errorf("%w, and rejected %s of the points: %.*s", errPartial, rejected, longestMessage, cmp.Or(message, "it gave no reason"))
}

var errPartial = errors.New("it answered with partialSuccess")

// An object is a message in protobuf's JSON, where 64-bit integers are strings.
type object map[string]any

func otlpMetric(all []series, start, now time.Time) object {
	const cumulative = 2 // AGGREGATION_TEMPORALITY_CUMULATIVE
	points := make([]object, len(all))
	for i, s := range all {
		point := object{
			"attributes":        otlpAttributes(s.attributes),
			"startTimeUnixNano": fmt.Sprint(start.UnixNano()), "timeUnixNano": fmt.Sprint(now.UnixNano()),
		}
		if points[i] = point; s.kind != histogram {
			point["asInt"] = number(s.sum)
			continue
		}
		counts := make([]string, len(s.buckets))
		for bucket, count := range s.buckets {
			counts[bucket] = fmt.Sprint(count)
		}
		maps.Copy(point, object{"count": fmt.Sprint(s.count()), "sum": s.sum, "bucketCounts": counts, "explicitBounds": s.bounds})
	}
	metric := object{"name": all[0].name, "unit": all[0].unit, "description": all[0].help}
	switch all[0].kind {
	case counter:
		metric["sum"] = object{"dataPoints": points, "aggregationTemporality": cumulative, "isMonotonic": true}
	case gauge:
		metric["gauge"] = object{"dataPoints": points}
	case histogram:
		metric["histogram"] = object{"dataPoints": points, "aggregationTemporality": cumulative}
	}
	return metric
}

func otlpAttributes(attributes []attribute) []object {
	list := make([]object, len(attributes))
	for i, a := range attributes {
		list[i] = object{"key": a.key, "value": object{"stringValue": a.value}}
	}
	return list
}
