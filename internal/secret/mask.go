package secret

import (
	"cmp"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const mask = "***"

var (
	// It runs to the last @, since people paste passwords into URLs unescaped.
	urlPassword = regexp.MustCompile(`(://[^\s:/]*:)[^\s]*@`)
	// Cameras take a password under any key, in the query or the path, and it may hold & itself.
	// So all goes from the first key on, but for the quote that ends a value in the log.
	urlValues = regexp.MustCompile(`(://[^\s?=]*[?=])\S*?("?:?(\s|$))`)
)

var hidden struct {
	sync.RWMutex
	spellings []string
}

// Hide makes Mask and Writer replace the value, also where it is quoted or URL-escaped.
func Hide(value string) {
	if value == "" {
		return
	}
	quoted := strconv.Quote(value)
	inURL := strings.TrimPrefix(url.UserPassword("", value).String(), ":")

	hidden.Lock()
	defer hidden.Unlock()
	spellings := append(hidden.spellings, value, quoted[1:len(quoted)-1], inURL, url.QueryEscape(value))
	// Longest first, so that a secret inside another does not uncover the rest of it.
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	hidden.spellings = slices.Compact(spellings)
}

// Mask returns the text without hidden values, and its URLs without their passwords and queries.
func Mask(text string) string {
	hidden.RLock()
	defer hidden.RUnlock()
	for _, spelling := range hidden.spellings {
		text = strings.ReplaceAll(text, spelling, mask)
	}
	text = urlPassword.ReplaceAllString(text, "${1}"+mask+"@")
	return urlValues.ReplaceAllString(text, "${1}"+mask+"${2}")
}

// Writer masks what is written through it. Each write must be whole lines, as a logger's are.
func Writer(to io.Writer) io.Writer { return writer{to: to} }

type writer struct{ to io.Writer }

func (w writer) Write(text []byte) (int, error) {
	if _, err := io.WriteString(w.to, Mask(string(text))); err != nil {
		return 0, err
	}
	return len(text), nil
}
