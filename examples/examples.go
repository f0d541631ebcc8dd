// Package examples holds the sample documents that the playground offers. The
// manual's commands read the same files.
package examples

import "embed"

// Documents are the samples. Their names and content may change in any release.
//
//go:embed orders.json deploys.json reviews.csv
var Documents embed.FS
