package dataset

import (
	"fmt"
	"strings"
	"time"
)

func employees(r Rand, rows int) any {
	type employee struct {
		ID              int    `json:"id"`
		Name            string `json:"name"`
		Email           string `json:"email"`
		Department      string `json:"department"`
		Salary          int    `json:"salary"`
		YearsExperience int    `json:"yearsExperience"`
		Active          bool   `json:"active"`
	}
	return map[string]any{"employees": list(rows, func(i int) employee {
		name := r.person()
		return employee{i + 1, name, r.email(name, i+1), r.word(departments), r.between(42_000, 160_000), r.between(1, 25), r.chance(75)}
	})}
}

func orders(r Rand, rows int) any {
	type customer struct {
		ID    int    `json:"id"`
		Name  string `json:"name"`
		Email string `json:"email"`
		Phone string `json:"phone"`
	}
	type item struct {
		SKU      string `json:"sku"`
		Name     string `json:"name"`
		Quantity int    `json:"quantity"`
		Price    cents  `json:"price"`
	}
	type order struct {
		OrderID   string   `json:"orderId"`
		Customer  customer `json:"customer"`
		Items     []item   `json:"items"`
		Subtotal  cents    `json:"subtotal"`
		Tax       cents    `json:"tax"`
		Total     cents    `json:"total"`
		Status    string   `json:"status"`
		OrderDate string   `json:"orderDate"`
	}
	return map[string]any{"orders": list(rows, func(i int) order {
		name, id := r.person(), r.between(1000, 9999)
		o := order{
			OrderID:   fmt.Sprintf("ORD-%04d", i+1),
			Customer:  customer{id, name, r.email(name, id%100), fmt.Sprintf("+1-%d-555-01%02d", r.between(201, 989), r.IntN(100))},
			Status:    r.word("pending processing shipped delivered cancelled"),
			OrderDate: day(r.IntN(180)).Format(time.DateOnly),
		}
		o.Items = list(r.between(1, 4), func(int) item {
			it := item{fmt.Sprintf("SKU-%05d", r.IntN(100_000)), r.phrase(products), r.between(1, 5), cents(r.between(399, 19_999))}
			o.Subtotal += it.Price * cents(it.Quantity)
			return it
		})
		o.Tax = o.Subtotal * 8 / 100
		o.Total = o.Subtotal + o.Tax
		return o
	})}
}

func timeSeries(r Rand, rows int) any {
	type metrics struct {
		Date        string `json:"date"`
		Views       int    `json:"views"`
		Clicks      int    `json:"clicks"`
		Conversions int    `json:"conversions"`
		Revenue     cents  `json:"revenue"`
		BounceRate  cents  `json:"bounceRate"`
	}
	return map[string]any{"days": list(rows, func(i int) metrics {
		views := r.between(3000, 8000)
		clicks := views * r.between(20, 80) / 1000
		conversions := clicks * r.between(50, 150) / 1000
		return metrics{day(i).Format(time.DateOnly), views, clicks, conversions, cents(conversions * r.between(4000, 25_000)), cents(r.between(28, 72))}
	})}
}

func repositories(r Rand, rows int) any {
	type repository struct {
		ID            int    `json:"id"`
		Name          string `json:"name"`
		Repo          string `json:"repo"`
		Description   string `json:"description"`
		CreatedAt     string `json:"createdAt"`
		UpdatedAt     string `json:"updatedAt"`
		PushedAt      string `json:"pushedAt"`
		Stars         int    `json:"stars"`
		Watchers      int    `json:"watchers"`
		Forks         int    `json:"forks"`
		DefaultBranch string `json:"defaultBranch"`
	}
	return map[string]any{"repositories": list(rows, func(i int) repository {
		name := r.word("swift tiny open deep quiet bright iron paper solar amber") + "-" + r.word("kit db lang graph shell queue view stack notes mesh")
		description := r.phrase("A fast, small|An extensible|A self-hosted|A typed|The missing|A batteries-included") + " " +
			r.phrase("web framework|task runner|vector database|terminal emulator|static site generator|plotting library") + " for " +
			r.phrase("teams that ship daily|embedded devices|data pipelines, large and small|people learning to program|the modern web")
		stars := 4_000_000/(i+10) + r.IntN(900)
		return repository{
			r.between(10, 899)*1_000_000 + i, name, strings.ToLower(r.word(familyNames)) + "/" + name, description,
			r.moment(-4000, -400), r.moment(170, 180), r.moment(0, 169),
			stars, stars / r.between(25, 90), stars / r.between(4, 14), r.word("main main main master master develop"),
		}
	})}
}

// eventLogs are semi-uniform: about half of them hold a nested error.
func eventLogs(r Rand, rows int) any {
	type failure struct {
		Message   string `json:"message"`
		Stack     string `json:"stack"`
		Retryable bool   `json:"retryable"`
	}
	type event struct {
		Timestamp    string   `json:"timestamp"`
		Level        string   `json:"level"`
		Endpoint     string   `json:"endpoint"`
		StatusCode   int      `json:"statusCode"`
		ResponseTime int      `json:"responseTime"`
		UserID       int      `json:"userId"`
		Error        *failure `json:"error,omitempty"`
	}
	now := day(90)
	return map[string]any{"events": list(rows, func(int) event {
		now = now.Add(time.Duration(r.between(1, 600)) * time.Second)
		resource := r.word("users orders products payments sessions")
		e := event{now.Format(time.RFC3339), "info", "/api/" + resource, Pick(r, []int{200, 200, 201, 204}), r.between(8, 900), r.between(1000, 9999), nil}
		if r.chance(50) {
			e.Level, e.StatusCode, e.ResponseTime = r.word("warn error error"), Pick(r, []int{400, 404, 429, 500, 503}), r.between(200, 5000)
			e.Error = &failure{
				r.phrase("Connection reset|Query timed out|Token expired|Rate limit reached|Invalid payload"),
				fmt.Sprintf("at handle (%s.js:%d)\nat dispatch (router.js:%d)", resource, r.between(10, 400), r.between(10, 90)),
				r.chance(60),
			}
		}
		return e
	})}
}

// config is one deep document with no table in it. Its rows are its services,
// of which there are six at most.
func config(r Rand, rows int) any {
	type object = map[string]any // written in key order
	services := object{}
	names := strings.Fields("accounts billing catalog gateway mailer search")
	for i, name := range names[:min(rows, len(names))] {
		health := object{"path": r.word("/health /ready /ping"), "intervalSeconds": 5 * r.between(1, 12)}
		if i%2 == 1 {
			health["retry"] = object{"backoff": object{"initialMs": 50 * r.between(1, 9), "jitter": r.chance(50)}}
		}
		services[name] = object{
			"tier":      r.word("critical standard"),
			"replicas":  r.between(1, 12),
			"public":    r.chance(50),
			"resources": object{"limits": object{"cpuMillis": 250 * r.between(1, 8), "memoryMb": 256 * r.between(1, 16)}},
			"health":    health,
			"zones":     strings.Fields("north south east")[:r.between(1, 3)],
		}
	}
	return object{
		"environment": r.word("production staging"),
		"version":     fmt.Sprintf("%d.%d.%d", r.between(1, 5), r.IntN(20), r.IntN(10)),
		"database": object{
			"primary": object{"host": "db-" + r.word("alpha beta gamma") + ".example.net", "port": r.between(5400, 5499), "tls": object{"mode": r.word("require verify-full")}},
			"pool":    object{"min": r.between(1, 5), "max": r.between(20, 80), "idleSeconds": 30 * r.between(1, 10)},
		},
		"auth": object{
			"providers": strings.Fields("password oidc saml")[:r.between(2, 3)],
			"session":   object{"ttlMinutes": 15 * r.between(1, 16), "cookie": object{"sameSite": r.word("lax strict"), "secure": true}},
		},
		"logging":  object{"level": r.word("debug info warn"), "file": object{"rotation": object{"maxSizeMb": 10 * r.between(1, 20), "keep": r.between(3, 30)}}},
		"services": services,
	}
}
