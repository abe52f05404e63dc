package locale

import (
	"strconv"
	"strings"

	"golang.org/x/text/language"
)

const (
	// maxTag is the length that RFC 5646, 4.4.1 asks room for.
	maxTag = 35
	// maxHeader holds some twenty languages. Browsers put the preferred ones first.
	maxHeader = 256
)

// Choose returns the tag of a language that exists: the named one, or else the
// best of an Accept-Language header, the fallback, or English. What is empty,
// malformed or unknown is passed over.
func (c *Catalog) Choose(named, acceptLanguage, fallback string) string {
	if tag := c.match(named); tag != "" {
		return tag
	}
	if tag := c.matchHeader(acceptLanguage); tag != "" {
		return tag
	}
	if tag := c.match(fallback); tag != "" {
		return tag
	}
	return English
}

// matchHeader reads RFC 9110, 12.5.4. language.ParseAcceptLanguage would give
// up the whole header for one entry that it does not know.
func (c *Catalog) matchHeader(header string) (best string) {
	if len(header) > maxHeader {
		// An entry that is cut short could lose its weight.
		header = header[:strings.LastIndexByte(header[:maxHeader], ',')+1]
	}
	bestWeight := 0.0
	for entry := range strings.SplitSeq(header, ",") {
		wanted, parameter, _ := strings.Cut(entry, ";")
		if weight := weightOf(parameter); weight > bestWeight {
			if tag := c.match(wanted); tag != "" {
				best, bestWeight = tag, weight
			}
		}
	}
	return best
}

// weightOf is zero for a weight that is malformed.
func weightOf(parameter string) float64 {
	parameter = strings.TrimSpace(parameter)
	if parameter == "" {
		return 1
	}
	number, named := strings.CutPrefix(strings.ToLower(parameter), "q=")
	weight, err := strconv.ParseFloat(number, 64)
	if !named || err != nil || weight > 1 {
		return 0
	}
	return weight
}

// match returns "" unless a regional form of the wanted language exists. A single matcher over all tags would also
// return other languages that it considers close.
func (c *Catalog) match(wanted string) string {
	wanted = strings.TrimSpace(wanted)
	if wanted == "" || len(wanted) > maxTag {
		return ""
	}
	if exact := c.languages[wanted]; exact != nil {
		return exact.Tag()
	}
	f := c.families[familyName(wanted)]
	switch {
	case f == nil:
		return ""
	case len(f.tags) == 1:
		return f.tags[0]
	}
	_, index, _ := f.matcher.Match(language.Make(wanted))
	return f.tags[index]
}

// family is the regional forms of one language.
type family struct {
	tags    []string
	matcher language.Matcher
}

func familyName(tag string) string {
	if end := strings.IndexAny(tag, "-_"); end >= 0 {
		tag = tag[:end]
	}
	return strings.ToLower(tag)
}

func groupFamilies(tags []string) map[string]*family {
	families, parsed := map[string]*family{}, map[string][]language.Tag{}
	for _, tag := range tags {
		name := familyName(tag)
		if families[name] == nil {
			families[name] = &family{}
		}
		parsed[name] = append(parsed[name], language.Make(tag))
		families[name].tags = append(families[name].tags, tag)
		families[name].matcher = language.NewMatcher(parsed[name])
	}
	return families
}
