package capture

import (
	"net/url"
	"regexp"
	"strings"
)

// pipelineProperty matches key=value, and captures the value with any quotes.
var pipelineProperty = regexp.MustCompile(`[^\s!=]+\s*=\s*("(?:\\.|[^"])*"|'[^']*'|(?:\\.|\S)*)`)

// Describe names a source for logs and pages. Cameras take passwords in the login, the path and the
// query, under any key, so a URL is cut to its scheme and host, and a pipeline to its first element.
func Describe(source string) string {
	switch kindOf(source) {
	case stream:
		parsed, err := parseURL(strings.ReplaceAll(source, passwordPlaceholder, "x"))
		if err != nil {
			return "an invalid URL"
		}
		return (&url.URL{Scheme: parsed.Scheme, Host: parsed.Host}).String()
	case pipeline:
		element, _, _ := strings.Cut(strings.Fields(source)[0], ":")
		return "the pipeline from " + element
	}
	return source
}

// maskProperties takes a pipeline's values out of a message, since GStreamer quotes those that it rejects.
func maskProperties(message, source string) string {
	if kindOf(source) != pipeline {
		return message
	}
	const shortestSecret = 4
	for _, match := range pipelineProperty.FindAllStringSubmatch(source, -1) {
		value := strings.Trim(match[1], `"'`)
		if len(value) >= shortestSecret {
			message = strings.NewReplacer(value, "***", strings.ReplaceAll(value, `\`, ""), "***").Replace(message)
		}
	}
	return message
}
