package dataset

import (
	"fmt"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// A Case is something for a model to write. Its task states every value of its
// gold, in prose, so that no track can copy its layout from the task.
type Case struct {
	Name   string
	Rows   int // the size of a scaled case, and otherwise zero
	Task   string
	Schema tape.Value // JSON Schema
	Gold   tape.Value
	// MatchBy are the keys that identify records. Where an array's records have
	// one of them, their order does not matter.
	MatchBy []string
}

// A CaseSpec describes one of the generation study's four cases.
type CaseSpec struct {
	Name string
	rows int // in the study
	make func(r Rand, rows int) (task string, gold any, schema string)
}

var caseSpecs = []CaseSpec{{"users", 3, usersCase}, {"order", 2, orderCase}, {"company", 3, companyCase}, {"invoice", 3, invoiceCase}}

// Cases returns the built-in cases. Callers must not modify it.
func Cases() []CaseSpec { return caseSpecs }

// Make returns the case scaled to a number of rows, or for zero at the study's size.
func (s CaseSpec) Make(seed uint64, rows int) Case {
	size := rows
	if size == 0 {
		size = s.rows
	}
	task, gold, schema := s.make(NewRand(seed, s.Name), size)
	return Case{s.Name, rows, task, parse(schema), document(gold), []string{"id", "sku", "code"}}
}

// The pieces of a strict schema.
const (
	anInteger = `{"type":"integer"}`
	aNumber   = `{"type":"number"}`
	aString   = `{"type":"string"}`
)

func oneOf(words string) string {
	return `{"type":"string","enum":["` + strings.ReplaceAll(words, " ", `","`) + `"]}`
}

func arrayOf(items string) string { return `{"type":"array","items":` + items + `}` }

// objectOf takes each field's name and then its schema.
func objectOf(fields ...string) string {
	var properties, required []string
	for i := 0; i < len(fields); i += 2 {
		name := `"` + fields[i] + `"`
		properties, required = append(properties, name+":"+fields[i+1]), append(required, name)
	}
	return fmt.Sprintf(`{"type":"object","properties":{%s},"required":[%s],"additionalProperties":false}`,
		strings.Join(properties, ","), strings.Join(required, ","))
}

// prose is a task as it is being written.
type prose struct{ strings.Builder }

func (p *prose) linef(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

func (p *prose) text() string { return strings.TrimSpace(p.String()) }

func sku(r Rand, i int) string { return fmt.Sprintf("%c%d", 'A'+r.IntN(26), 10+i) }

func usersCase(r Rand, rows int) (string, any, string) {
	const roles = "admin editor viewer"
	type user struct {
		ID   int    `json:"id"`
		Name string `json:"name"`
		Role string `json:"role"`
	}
	var task prose
	task.linef("Write a directory of these users.")
	users := list(rows, func(i int) user {
		u := user{i + 1, r.person(), r.word(roles)}
		task.linef("- User %d is %s, whose role is %s.", u.ID, u.Name, u.Role)
		return u
	})
	return task.text(), map[string]any{"users": users},
		objectOf("users", arrayOf(objectOf("id", anInteger, "name", aString, "role", oneOf(roles))))
}

func orderCase(r Rand, rows int) (string, any, string) {
	type customer struct {
		ID   int    `json:"id"`
		Name string `json:"name"`
	}
	type item struct {
		SKU   string `json:"sku"`
		Qty   int    `json:"qty"`
		Price cents  `json:"price"`
	}
	order := struct {
		ID       int      `json:"id"`
		Customer customer `json:"customer"`
		Items    []item   `json:"items"`
	}{ID: r.between(100, 999), Customer: customer{r.between(10, 99), r.person()}}
	var task prose
	task.linef("Write the record of order %d. Its customer is %s, whose id is %d. Its items are:", order.ID, order.Customer.Name, order.Customer.ID)
	order.Items = list(rows, func(i int) item {
		it := item{sku(r, i), r.between(1, 9), cents(r.between(150, 9999))}
		task.linef("- %d of SKU %s, at a price of %s each.", it.Qty, it.SKU, it.Price)
		return it
	})
	return task.text(), order, objectOf(
		"id", anInteger,
		"customer", objectOf("id", anInteger, "name", aString),
		"items", arrayOf(objectOf("sku", aString, "qty", anInteger, "price", aNumber)))
}

// companyCase has its rows, the employees, in lists within a list.
func companyCase(r Rand, rows int) (string, any, string) {
	const titles = "engineer analyst manager"
	type employee struct {
		ID    int    `json:"id"`
		Name  string `json:"name"`
		Title string `json:"title"`
	}
	type department struct {
		Code      string     `json:"code"`
		Name      string     `json:"name"`
		Employees []employee `json:"employees"`
	}
	company := struct {
		ID          int          `json:"id"`
		Name        string       `json:"name"`
		Departments []department `json:"departments"`
	}{ID: r.between(10, 99), Name: r.word(familyNames) + " Works"}
	var task prose
	task.linef("Write the record of company %d, which is named %q.", company.ID, company.Name)
	perDepartment := min((rows+1)/2, 10)
	company.Departments = list((rows+perDepartment-1)/perDepartment, func(i int) department {
		d := department{Code: fmt.Sprintf("D%d", i+1), Name: r.word(departments)}
		task.linef("The department with the code %s is named %q. Its employees are:", d.Code, d.Name)
		first := i * perDepartment
		d.Employees = list(min(perDepartment, rows-first), func(j int) employee {
			e := employee{first + j + 1, r.person(), r.word(titles)}
			task.linef("- Employee %d is %s, whose title is %s.", e.ID, e.Name, e.Title)
			return e
		})
		return d
	})
	return task.text(), company, objectOf(
		"id", anInteger,
		"name", aString,
		"departments", arrayOf(objectOf("code", aString, "name", aString,
			"employees", arrayOf(objectOf("id", anInteger, "name", aString, "title", oneOf(titles))))))
}

// invoiceCase states its sums, since arithmetic is not what is being tested.
func invoiceCase(r Rand, rows int) (string, any, string) {
	const currencies = "USD EUR GBP"
	type item struct {
		SKU       string `json:"sku"`
		Qty       int    `json:"qty"`
		UnitPrice cents  `json:"unit_price"`
		LineTotal cents  `json:"line_total"`
	}
	type totals struct {
		Subtotal   cents `json:"subtotal"`
		Tax        cents `json:"tax"`
		GrandTotal cents `json:"grand_total"`
	}
	invoice := struct {
		Number   string `json:"number"`
		Currency string `json:"currency"`
		Customer string `json:"customer"`
		Items    []item `json:"items"`
		Totals   totals `json:"totals"`
	}{Number: fmt.Sprintf("INV-%d", r.between(1000, 9999)), Currency: r.word(currencies), Customer: r.person()}
	var task prose
	task.linef("Write the invoice with the number %s, in the currency %s, for the customer %s. Its items are:", invoice.Number, invoice.Currency, invoice.Customer)
	sums := &invoice.Totals
	invoice.Items = list(rows, func(i int) item {
		it := item{SKU: sku(r, i), Qty: r.between(1, 9), UnitPrice: cents(r.between(150, 9999))}
		it.LineTotal = it.UnitPrice * cents(it.Qty)
		sums.Subtotal += it.LineTotal
		task.linef("- %d of SKU %s at %s each, which comes to %s.", it.Qty, it.SKU, it.UnitPrice, it.LineTotal)
		return it
	})
	sums.Tax = sums.Subtotal / 5
	sums.GrandTotal = sums.Subtotal + sums.Tax
	task.linef("The subtotal is %s, the tax is %s and the grand total is %s.", sums.Subtotal, sums.Tax, sums.GrandTotal)
	return task.text(), invoice, objectOf(
		"number", aString,
		"currency", oneOf(currencies),
		"customer", aString,
		"items", arrayOf(objectOf("sku", aString, "qty", anInteger, "unit_price", aNumber, "line_total", aNumber)),
		"totals", objectOf("subtotal", aNumber, "tax", aNumber, "grand_total", aNumber))
}

// MakeCases makes every built-in case at each size, or else at the study's.
func MakeCases(seed uint64, sizes ...int) (cases []Case) {
	if len(sizes) == 0 {
		sizes = []int{0}
	}
	for _, rows := range sizes {
		for _, spec := range Cases() {
			cases = append(cases, spec.Make(seed, rows))
		}
	}
	return cases
}
