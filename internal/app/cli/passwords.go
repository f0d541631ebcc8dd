package cli

import (
	"regexp"
	"strings"
	"sync"
)

var storePasswords = sync.OnceValues(func() (inLogin, inParameter *regexp.Regexp) {
	return regexp.MustCompile(`(postgres[\w+]*:/+[^:/@\s]*:)\S*@`), regexp.MustCompile(`(password=)[^&\s"]+`)
})

// withoutPasswords masks the password of a store's URL in a message. The store
// never quotes one, but the URL may be given where a file or a command belongs.
func withoutPasswords(message string) string {
	if !strings.Contains(message, "postgres") {
		return message
	}
	inLogin, inParameter := storePasswords()
	return inParameter.ReplaceAllString(inLogin.ReplaceAllString(message, "${1}xxxxx@"), "${1}xxxxx")
}
