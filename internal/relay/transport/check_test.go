package transport

import (
	"net/http"
	"testing"

	"github.com/tokpare/tokpare/internal/relay/jsonrpc"
)

func TestAHeaderThatCanBeReadTwoWaysIsRefused(t *testing.T) {
	m := jsonrpc.Parse([]byte(`{"id":1,"method":"tools/call","params":{"name":"foo","arguments":{"a":"foo"},"_meta":{"` + jsonrpc.MetaVersion + `":"V"}}}`))
	param := mirror{paramHeaderPrefix + "A", []string{"a"}}
	for _, tt := range []struct {
		name   string
		values []string
		agrees bool
	}{
		{nameHeader, []string{"=?base64?Zm9v?="}, true},
		{nameHeader, []string{"=?base64?Zm9v!!?="}, false},
		{nameHeader, []string{"foo", "bar"}, false},
		{param.header, []string{"=?base64?Zm9v?="}, true},
		{param.header, []string{"=?base64?Zm9vY?="}, false},
		{methodHeader, []string{"tools/call", "ping"}, false},
		{versionHeader, []string{"V", "W"}, false},
	} {
		header := http.Header{versionHeader: {"V"}, methodHeader: {"tools/call"}, nameHeader: {"foo"}, param.header: {"foo"}}
		header[tt.name] = tt.values
		if agrees := HeaderFault(header, m) == nil && param.agrees(header, m.Params.Get("arguments")); agrees != tt.agrees {
			t.Errorf("%s: %q agrees: %v", tt.name, tt.values, agrees)
		}
	}
}
