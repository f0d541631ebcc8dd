package input

import (
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testgen"
)

func TestCSVLayout(t *testing.T) {
	const want = `[{"a":1,"b":"x"},{"a":2,"b":"y"}]`
	const title = "left out the title"
	runCases(t, "a.csv", []readCase{
		{name: "semicolons", text: "a;b\n1;x\n2;y", want: want},
		{name: "pipes", text: "a|b\n1|x\n2|y", want: want},
		{name: "Markdown", text: "| a | b |\n|--:|---|\n| 1 | x |\n| 2 | y |", want: want},
		{name: "sep line", text: "sep=:\r\na:b\r\n1:x\r\n2:y", want: want},
		{name: "all quoted", text: "\"a\",\"b\"\n\"1\",\"x\"\n\"2\",\"y\"", want: want},
		{name: "padded", text: "a , b\n 1, \"x\" \n2 , y", want: want},
		{name: "empty rows", text: "a,b\n\n1,x\n,\n  \n2,y\n,\n", want: want},
		{name: "trailing separators", text: "a,b,\n1,x,\n2,y,,", want: want},
		{name: "empty first column", text: ",a,b\n,1,x\n,2,y", want: want},
		{name: "mixed line ends", text: "a,b\n1,x\r2,y\r\n", want: want},
		{name: "title", text: "Stock\na,b\n1,x\n2,y", want: want, says: "a.csv:2:1: took this line as the header"},
		{name: "padded title", text: "Stock;\n;\na;b\n1;x\n2;y", want: want, says: title},
		{name: "title with a comma", text: "Stock, May\n\na;b\n1;x\n2;y", want: want, says: title},
		{name: "title with a comma, among commas", text: "Stock, May\n\na,b\n1,x\n2,y", want: want, says: title},
		{name: "empty row below the header", text: "a,b\n\nx,y\nz,2", want: `[{"a":"x","b":"y"},{"a":"z","b":"2"}]`},
		{name: "title that is a year", text: "2031\n\na,b\n1,x\n2,y", want: want, says: title},
		{name: "title with a stray quote", text: "\"Aske\" stock\na,b\n1,x\n2,y", says: "a.csv:1:8:"},
		{name: "comments", text: "# one, two, three\n# four\na,b\n1,x\n2,y", want: want, says: title},
		{name: "export details", text: "By,Pell,\nOn,Monday,\n,,\na,b,c\n1,2,3", want: `[{"a":1,"b":2,"c":3}]`, says: title},
		{name: "header by line", text: "p,q\n\"\na,b\n1,x\n2,y", opts: Options{CSV: CSVOptions{HeaderLine: 3}}, want: want},
		{name: "header beyond the end", text: "a,b\n", opts: Options{CSV: CSVOptions{HeaderLine: 3}}, says: "ends before"},
		{name: "footnote", text: "a,b\n1,x\n2,y\n\nSource: the ledger\n", want: want, says: "a.csv:5:1: left out the notes"},
		{name: "total", text: "a,b\nx,1\nTotal,1", want: `[{"a":"x","b":1},{"a":"Total","b":1}]`, says: "looks like a total"},
		{name: "header only", text: "a,b\n", want: `[]`},
		{name: "empty", text: "\n,\n", says: "no data"},
		{name: "no header, unsaid", text: "1,x\n2,y", want: `[{"1":2,"x":"y"}]`, says: "--csv-header none"},
		{name: "no header", text: "1,x", opts: Options{CSV: CSVOptions{HeaderLine: NoHeader}}, want: `[{"column_1":1,"column_2":"x"}]`},
		{name: "unnamed index", text: ",a\n0,x", want: `[{"column_1":0,"a":"x"}]`, says: "column 1 has no name"},
		{name: "unnamed index of words", text: ",a\nx,1\ny,2", want: `[{"column_1":"x","a":1},{"column_1":"y","a":2}]`, says: "column 1 has no name"},
		{name: "two headers", text: "Item,,Size,\nid,name,w,h\n1,x,2,3", says: "--csv-header"},
		{name: "duplicate name", text: "a,a\n1,2", says: `a.csv:1:3: duplicate key "a"`},
		{name: "duplicate name, lenient", text: "a,a,a_2\n1,2,3", opts: Options{Lenient: true}, want: `[{"a":1,"a_2_":2,"a_2":3}]`, says: "column 2"},
		{name: "long row", text: "a,b\n1,x\n2,y,z", opts: Options{Lenient: true}, says: "a.csv:3:5: this row has 3 cells"},
		{name: "short row", text: "a,b\n1\n2,y", says: "a.csv:2:1: this row has 1 of"},
		{name: "short row, lenient", text: "a,b\n1", opts: Options{Lenient: true}, want: `[{"a":1,"b":null}]`},
		{name: "two separators fit", text: "a;b,c\n1;2,3", says: "--csv-separator"},
		{name: "separator named", text: "a;b,c\n1;2,3", opts: Options{CSV: CSVOptions{Separator: ','}}, want: `[{"a;b":"1;2","c":3}]`},
		{name: "one column", text: "a\nx;y\nz\n\"\"\nw", want: `[{"a":"x;y"},{"a":"z"},{"a":""},{"a":"w"}]`},
		{name: "one column or a title", text: "a\nx;y\nz;w", says: "--csv-separator"},
		{name: "one column of names or a title", text: "name\nPell, Ann\nAske, Bo", says: "name the separator with --csv-separator"},
		{name: "title above words", text: "Staff\na,b\nx,y", want: `[{"a":"x","b":"y"}]`, says: title},
		{name: "one column of decimal commas", text: "a\n1,5\n2,5", says: "--csv-separator"},
		{name: "quoting", text: "a\r\n\" x,\"\"y\"\"\r\nz\"\r\n6\" pan", want: `[{"a":" x,\"y\"\r\nz"},{"a":"6\" pan"}]`},
		{name: "unclosed quote", text: "a,b\n1,\"x\n2,y", says: "a.csv:2:3: this quote is never closed"},
		{name: "bare quotes among tabs", text: "a\tb\n\"Go\" he said\t\"x", want: `[{"a":"\"Go\" he said","b":"\"x"}]`},
	})
}

// Each case is one column: its cells, and the values that they become.
func TestCSVTypes(t *testing.T) {
	const doubt = "--csv-decimal"
	for _, c := range []struct {
		separator, name, cells string
		csv                    CSVOptions
		want, says             string
	}{
		{separator: ",", cells: "1|-2.50|18446744073709551616||1e-7|1.2E3", want: "1,-2.50,18446744073709551616,null,1e-7,1.2E3"},
		{separator: ",", cells: "007|12", want: `"007","12"`},
		{separator: ",", cells: "+4420794600|4155550123", want: `"+4420794600","4155550123"`},
		{separator: ",", name: "Home phone no.", cells: "4155550123", want: `"4155550123"`},
		{separator: ",", name: "app_version", cells: "1.10|1.1|2", want: `"1.10","1.1","2"`},
		{separator: ",", name: "version", cells: "1|2", want: `1,2`},
		{separator: ",", name: "conversion", cells: "1.10", want: `1.10`},
		{separator: ",", name: "mobile", cells: "64", want: `64`},
		{separator: ",", cells: "2031-04-09|09.04.2031|4/9/31|12:30|1.4.2", want: `"2031-04-09","09.04.2031","4/9/31","12:30","1.4.2"`},
		{separator: ",", cells: "12e4|.5|5.|612 345 678|-", want: `"12e4",".5","5.","612 345 678","-"`},
		{separator: ",", cells: "1984|Dune|", want: `"1984","Dune",""`},
		{separator: ",", cells: "1|2|about 3", want: `"1","2","about 3"`, says: `a.csv:4:3: kept column "v" as text, since "about 3"`},
		{separator: ",", cells: "1|n/a|#DIV/0!|NaN", want: `1,"n/a","#DIV/0!","NaN"`},
		{separator: ",", cells: "TRUE|false|", want: `true,false,null`},
		{separator: ",", cells: "yes|no|true|null", want: `"yes","no","true","null"`},
		{separator: ",", cells: "1.234", want: `1.234`},
		{separator: ",", cells: "1,234.5|12,000", want: `1234.5,12000`},
		{separator: ",", cells: "1,234", want: `"1,234"`, says: doubt},
		{separator: ",", cells: "1,5", want: `"1,5"`, says: doubt},
		{separator: ",", cells: "1,234", csv: CSVOptions{Decimal: '.'}, want: `1234`},
		{separator: ",", cells: "1,234", csv: CSVOptions{Decimal: ','}, want: `1.234`},
		{separator: ",", cells: "1|true", csv: CSVOptions{AllText: true}, want: `"1","true"`},
		{separator: "\t", cells: "1,5|2,7", want: `"1,5","2,7"`, says: doubt},
		{separator: "\t", cells: "1.234,5|2,7", want: `1234.5,2.7`},
		{separator: ";", cells: "1,5|\u22120,25|1.234|1,5E+03|7", want: `1.5,-0.25,1234,1.5E+03,7`},
		{separator: ";", cells: "0,125|1,234", want: `0.125,1.234`},
		{separator: ";", cells: "1\u00a0234,5|12\u202f000", want: `1234.5,12000`},
		{separator: ";", cells: "1'234.5|\u22123", want: `1234.5,-3`},
		{separator: ";", cells: "1.5|1.234", want: `1.5,1.234`},
		{separator: ";", cells: "1.234", want: `"1.234"`, says: doubt},
		{separator: ";", cells: "1,5|2.5", want: `"1,5","2.5"`, says: doubt},
		{separator: ";", cells: "192.168.100.200", csv: CSVOptions{Decimal: ','}, want: `"192.168.100.200"`},
	} {
		if c.name == "" {
			c.name = "v"
		}
		text := "k" + c.separator + c.name
		for cell := range strings.SplitSeq(c.cells, "|") {
			text += "\nx" + c.separator + `"` + cell + `"`
		}
		got, said := read("a.csv", text, Options{CSV: c.csv})
		got = strings.NewReplacer(`{"k":"x","`+c.name+`":`, "", "}", "").Replace(got)
		if got != "["+c.want+"]" || !strings.Contains(said, c.says) || c.says == "" && said != "" {
			t.Errorf("%q among %q: got %s, said %q; want [%s], %q", c.cells, c.separator, got, said, c.want, c.says)
		}
	}
}

func TestCSVColumnsShareADecimalMark(t *testing.T) {
	runCases(t, "a.csv", []readCase{
		{name: "comma", text: "a;b;c\n0,5;1.234;1,234", want: `[{"a":0.5,"b":1234,"c":1.234}]`},
		{name: "point", text: "a,b\n\"1,234.5\",\"12,000\"", want: `[{"a":1234.5,"b":12000}]`},
		{name: "a list is not thousands", text: "a,b\n0.5,\"101,102\"", want: `[{"a":0.5,"b":"101,102"}]`, says: "--csv-decimal"},
	})
}

func TestCSVReadsBackAnyText(t *testing.T) {
	csv, err := format.Lookup("csv")
	if err != nil {
		t.Fatal(err)
	}
	g := testgen.New(2)
	for range testgen.Cases(3000) {
		var b tape.Builder
		columns := 1 + g.IntN(3)
		b.Open(tape.Array)
		for range 1 + g.IntN(4) {
			b.Open(tape.Object)
			for i := range columns {
				b.Key([]byte{'a' + byte(i)})
				b.Scalar(tape.String, []byte(g.Text()+strings.Repeat("x", i/max(columns-1, 1)))) // no row is empty
			}
			b.Close()
		}
		b.Close()
		want := b.Value().String()
		text, _ := csv.Append(nil, b.Value())
		if got, said := read("a.csv", string(text), Options{CSV: CSVOptions{Separator: ',', AllText: true}}); got != want {
			t.Fatalf("%q read as %s %s", text, got, said)
		}
		if got, said := read("a.csv", string(text), Options{CSV: CSVOptions{AllText: true}}); got != want && said == "" {
			t.Fatalf("%q silently read as %s", text, got)
		}
	}
}
