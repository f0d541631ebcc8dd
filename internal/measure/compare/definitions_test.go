package compare

import (
	"testing"

	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/shape"
	"github.com/tokpare/tokpare/token/o200k"
)

func TestLevelsAreWhatWouldBeListed(t *testing.T) {
	const list = `[{"name":"ping"},{"name":"find","description":"Find a row. It is looked up by its number.",` +
		`"inputSchema":{"$defs":{"unused":{}},"properties":{"n":{"title":"N","type":"integer","description":"From an earlier search"}}}}]`
	tokenizer := o200k.Encoding()
	listed := func(level string) (tokens int) {
		rules, _ := shape.ParsePolicy([]byte("{version: 1, default: {definition: " + level + "}}"))
		for _, tool := range rawjson.Value(shape.New(rules, tokenizer, shape.Options{}).Tools(t.Context(), shape.Call{}, []byte(list)).Output).Elements() {
			size, _ := meter.Meter{Tokenizer: tokenizer}.DefinitionSize(tool)
			tokens += size.Tokens
		}
		return tokens
	}
	want := Levels{listed("keep"), listed("trim"), listed("brief")}
	for text, isList := range map[string]bool{
		list: true, `{"tools":` + list + `}`: true, `{"id":1,"result":{"tools":` + list + `}}`: true,
		`{"tools":[{"name":"hammer"}]}`: false, `[]`: false, `3`: false,
	} {
		v, _ := tape.ParseJSON([]byte(text), tape.ParseOptions{})
		got := definitionsIn(v, tokenizer)
		if (got != nil) != isList || isList && (got.Levels != want || got.Trim >= got.Keep || got.Tools[0].Tool != "find") {
			t.Errorf("%s gave %+v, want %+v", text, got, want)
		}
	}
}

func TestAResponseNeedsNoSchemaToBeAListOfTools(t *testing.T) {
	v, _ := tape.ParseJSON([]byte(`{"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":"ping","description":"Ping."}]}}`), tape.ParseOptions{})
	if got := definitionsIn(v, o200k.Encoding()); got == nil || len(got.Tools) != 1 || got.Keep == 0 {
		t.Errorf("%+v", got)
	}
}
