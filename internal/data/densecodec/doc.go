// Package densecodec converts between a [tape.Value] and dense, tokpare's own
// lossless notation for nested data. docs/cut/dense-spec.md is the specification.
//
// Decoding has two passes. The parser checks the text and works out how large
// it will become, so that a bomb is refused before any of it is built
// (parse.go, parse_type.go, parse_record.go). Then the expander builds the
// document (expand.go).
//
// Encoding has five, each linear in the size of the document:
//
//   - survey.go hashes and measures every value, and finds those that repeat
//     and the sequences of keys (layout.go).
//   - family.go sorts objects into families with like keys.
//   - shape.go, draft.go and template.go decide how each family's records are written.
//   - write.go and write_record.go write the text, with gaps for repeated values and types.
//   - define.go fills each gap with a name (names.go) or the value itself.
//
// Hashes, samples and estimates only steer the encoder. Whatever it leaves out
// of a record it has first compared byte for byte with what a decoder will put
// there, so a poor guess costs tokens and never data.
package densecodec
