"""Checks an export of two calls against OpenTelemetry's protobuf definitions."""

import sys
from pathlib import Path

from google.protobuf.json_format import Parse
from opentelemetry.proto.collector.metrics.v1 import metrics_service_pb2 as service

request = Parse(Path(sys.argv[1]).read_text(), service.ExportMetricsServiceRequest())
metrics = {m.name: m for m in request.resource_metrics[0].scope_metrics[0].metrics}

duration = metrics["mcp.client.operation.duration"].histogram.data_points[0]
assert duration.count == sum(duration.bucket_counts) == 2, duration
assert len(duration.bucket_counts) == len(duration.explicit_bounds) + 1, duration
sizes = sorted(p.as_int for p in metrics["tokpare.result.size"].sum.data_points)
assert sizes == [0, 0, 20, 20], sizes
