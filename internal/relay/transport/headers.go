package transport

import (
	"bytes"
	"context"
	"encoding/base64"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/relay/jsonrpc"
)

// The headers of Streamable HTTP.
const (
	SessionHeader     = "Mcp-Session-Id"
	versionHeader     = "Mcp-Protocol-Version"
	methodHeader      = "Mcp-Method"
	nameHeader        = "Mcp-Name"
	paramHeaderPrefix = "Mcp-Param-"
)

// subject returns what a request's Mcp-Name header must say, if anything.
func subject(m jsonrpc.Message) string {
	switch m.Method {
	case "tools/call", "prompts/get":
		return m.Params.Get("name").Str()
	case "resources/read":
		return m.Params.Get("uri").Str()
	case "tasks/get", "tasks/update", "tasks/cancel":
		return m.Params.Get("taskId").Str()
	}
	return ""
}

const base64Prefix, base64Suffix = "=?base64?", "?="

// encodeHeader hides in base64 a value that a header cannot carry as it is.
func encodeHeader(value string) string {
	unsafe := strings.ContainsFunc(value, func(c rune) bool { return c < ' ' || c > '~' })
	if _, looksEncoded := cutBase64(value); unsafe || looksEncoded || value != strings.TrimSpace(value) {
		return base64Prefix + base64.StdEncoding.EncodeToString([]byte(value)) + base64Suffix
	}
	return value
}

func cutBase64(value string) (encoded string, found bool) {
	encoded, opens := strings.CutPrefix(value, base64Prefix)
	encoded, closes := strings.CutSuffix(encoded, base64Suffix)
	return encoded, opens && closes
}

// decodeHeader returns what a header says. It is valid only if it was sent once and is well
// formed, since whatever routes by it could otherwise read something else than we do.
func decodeHeader(header http.Header, name string) (value string, valid bool) {
	sent := header.Values(name)
	if len(sent) != 1 {
		return "", false
	} else if encoded, found := cutBase64(sent[0]); found {
		decoded, err := base64.StdEncoding.DecodeString(encoded)
		return string(decoded), err == nil
	}
	return sent[0], !strings.ContainsFunc(sent[0], func(c rune) bool { return c > '~' })
}

// SetBody gives a request a body that can be sent again after a redirect.
func SetBody(r *http.Request, body []byte) {
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
}

// InPlaceOf returns a request that carries another message than a client's did,
// with the same session and credentials.
func InPlaceOf(ctx context.Context, r *http.Request, m jsonrpc.Message) *http.Request {
	out := r.Clone(ctx)
	maps.DeleteFunc(out.Header, func(name string, _ []string) bool {
		return strings.HasPrefix(name, paramHeaderPrefix) || slices.Contains([]string{nameHeader, "Accept-Encoding", "Connection", "Content-Length", "Expect"}, name)
	})
	if out.Header.Get(methodHeader) != "" {
		out.Header.Set(methodHeader, m.Method)
	}
	out.RequestURI, out.Close = "", false
	SetBody(out, m.Raw)
	return out
}

// ErrorPrefix starts the message of every error that is ours and not the server's.
const ErrorPrefix = "tokpare proxy: "

// WriteError answers an HTTP request with a JSON-RPC error. The ID may be nil.
func WriteError(w http.ResponseWriter, status int, id rawjson.Value, message string) {
	code := jsonrpc.CodeInvalidRequest
	if status >= http.StatusInternalServerError {
		code = jsonrpc.CodeInternal
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(jsonrpc.ErrorResponse(id, code, ErrorPrefix+message)) // fails only if the client has gone
}

// asLine returns a message as stdio carries it. JSON has line breaks only
// between tokens, where they mean nothing.
func asLine(message []byte) []byte {
	line := append(slices.Clip(bytes.TrimSpace(message)), '\n')
	for i, c := range line[:len(line)-1] {
		if c == '\n' || c == '\r' {
			line[i] = ' '
		}
	}
	return line
}

// writeLine writes what [asLine] returns, without copying a message that may be vast.
func writeLine(w io.Writer, message []byte) error {
	const short = 64 << 10
	if message = bytes.TrimSpace(message); len(message) <= short || bytes.IndexByte(message, '\n') >= 0 || bytes.IndexByte(message, '\r') >= 0 {
		_, err := w.Write(asLine(message))
		return err
	}
	if _, err := w.Write(message); err != nil {
		return err
	}
	_, err := w.Write([]byte("\n"))
	return err
}
