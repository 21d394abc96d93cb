package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/unicode/norm"

	"mastery/internal/base/peertest"
	"mastery/internal/training/trainingtest"
)

const (
	browserPatience  = 5 * time.Minute
	tabKey, enterKey = "\t", "\r"
	phone, desktop   = 360, 1280
	// markup starts every id of one page, on which it must stay text.
	markup = `"'></title></svg></script><script>console.error(1)</script><img src=x>&amp;`
)

// A driver works one kind of browser.
type driver interface {
	navigate(url string) error
	evaluate(expression string) (json.RawMessage, error)
	press(keys string) error
	resize(width int) error
	print() (pdf []byte, err error)
}

// A reader uses a page in a browser.
type reader struct {
	t *testing.T
	driver
}

func (r reader) open(page string) {
	path := filepath.Join(r.t.TempDir(), "page.html")
	check(r.t, os.WriteFile(path, []byte(page), 0o600))
	check(r.t, r.navigate((&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()))
}

// texts evaluates an expression that gives a list, in which all(selector) is the list of the elements that match.
func (r reader) texts(format string, args ...any) (texts []string) {
	r.t.Helper()
	result, err := r.evaluate(`(async all => (` + fmt.Sprintf(format, args...) + `).map(String))(selector => [...document.querySelectorAll(selector)])`)
	check(r.t, err)
	check(r.t, json.Unmarshal(result, &texts))
	return texts
}

func (r reader) shown(selector string) []string {
	r.t.Helper()
	return r.texts(`all(%q).filter(e => e.checkVisibility()).map(e => e.textContent)`, selector)
}

func (r reader) expect(selector string, want ...string) {
	r.t.Helper()
	if got := r.shown(selector); !slices.Equal(got, want) {
		r.t.Errorf("%s shows %q, want %q", selector, got, want)
	}
}

// typeAt presses keys, starting from an element.
func (r reader) typeAt(selector, keys string) {
	r.t.Helper()
	r.texts(`[document.querySelector(%q).focus()]`, selector)
	check(r.t, r.press(keys))
}

// browserPages are one of two runs with awkward ids, and one with more items than a table opens with.
func browserPages(t *testing.T) (compared, long string) {
	answers := cohort{students: 50, items: 9, answers: 18, prefix: markup, wrongKeys: []int{0}}.write(t)
	first := train(t, "fm", answers, func(job *trainingtest.Job) { job.Settings.Features = "das3h" })
	second := must(Open(train(t, "irt", answers)))
	second.HideStudents = true
	many := must(Open(train(t, "pfa", cohort{students: 10, items: shownRows + 30, answers: 70}.write(t))))
	return renderRuns(t, must(Open(first)), second), renderRuns(t, many)
}

func TestInChromium(t *testing.T) {
	c := newChromium(t)
	r, axe := reader{t, c}, peertest.File(t, "../../../.tools/axe/axe.min.js", "scripts/browsers.sh")
	violations := func() []string {
		must(c.evaluate(string(axe) + ";0"))
		return r.texts(`(await axe.run({resultTypes: ["violations"], preload: false})).violations.map(v => v.id + ": " + v.nodes[0].html)`)
	}
	r.open(`<img src="missing.png"><script>console.error(1); throw 2</script>`)
	contains(t, strings.Join(append(violations(), c.takeEvents()...), "\n"), "image-alt", "request missing.png", "console", "exception")

	r.useAll()
	if events := c.takeEvents(); !slices.Equal(events, slices.Repeat([]string{"request page.html"}, 4)) {
		t.Errorf("beside loading four pages, there were the events %q", events)
	}
	if found := violations(); len(found) > 0 {
		t.Errorf("axe finds:\n%s", strings.Join(found, "\n"))
	}
	r.open(pageOf(t, newSchool(1).write(t)...))
	for _, width := range []int{desktop, phone} {
		check(t, r.resize(width))
		if found := violations(); len(found) > 0 {
			t.Errorf("on the teacher's page at %d pixels, axe finds:\n%s", width, strings.Join(found, "\n"))
		}
	}
}

func TestInFirefox(t *testing.T) { reader{t, newFirefox(t)}.useAll() }

// useAll leaves the page of two runs open.
func (r reader) useAll() {
	compared, long := browserPages(r.t)
	check(r.t, r.resize(desktop))
	r.useTeachersPage()
	r.open(long)
	r.useLongTable()

	r.open(compared)
	r.typeAt(".needs a", enterKey)
	r.checkIDsStayText()
	r.useKeyboard()
	r.checkPrint()
	r.checkFit(desktop)
	r.checkFit(phone)
}

func (r reader) useLongTable() {
	const items, total = "#run1-items > .table ", shownRows + 30
	r.expect(items+".more span", fmt.Sprintf("The first %d of %d rows are shown.", shownRows, total))
	first := r.shown(items + "td:first-child")
	var all, later []string
	for n := range total {
		if all = append(all, fmt.Sprint("q", n)); !slices.Contains(first, all[n]) {
			later = append(later, all[n])
		}
	}
	r.checkPrint(later...)

	// From the box to search, the keys go to the table, and then to its first heading.
	r.typeAt(items+"input", tabKey+tabKey+enterKey)
	r.expect(items+"td:first-child", all[:shownRows]...)
	r.typeAt(items+".more button", enterKey)
	r.expect(items+"td:first-child", all...)
	r.typeAt(items+"input", strings.ToUpper(later[len(later)-1]))
	r.expect(items+"tr:first-child td:first-child", later[len(later)-1])
}

func (r reader) checkIDsStayText() {
	for _, selector := range []string{".needs td", ".matrix th", ".heat tbody th", ".odd td", ".label", ".multiples h3", ".ranking bdi", ".legend .c1 bdi", ".student h3"} {
		if texts := r.shown(selector); !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, markup[:11]) }) {
			r.t.Errorf("%s shows %q", selector, texts)
		}
	}
	if found := r.texts(`all("script, img").map(e => e.tagName)`); len(found) != 1 {
		r.t.Errorf("the page has %q, want its one script", found)
	}
}

func (r reader) useKeyboard() {
	const items = "#run1-items > .table "
	r.typeAt(items+"th:last-child button", enterKey+" ")
	shares := r.shown(items + "td:last-child")
	if !slices.IsSortedFunc(shares, func(x, y string) int { return strings.Compare(fmt.Sprintf("%4s", y), fmt.Sprintf("%4s", x)) }) {
		r.t.Errorf("sorted downward, the shares are %q", shares)
	}
	r.typeAt(".runs > .tabs button", tabKey+enterKey)
	r.expect("article h1", "irt")
	r.typeAt(".runs > .tabs button", enterKey)

	// A pointer shows the names of the map's dots, so the keyboard must too.
	r.typeAt("#run1-map summary", enterKey)
	listed := r.shown("#run1-map details td:first-child")
	tips := r.texts(`all("#run1-map circle title").map(e => e.textContent)`)
	if len(tips) == 0 || !slices.EqualFunc(tips, listed, strings.HasPrefix) {
		r.t.Errorf("the dots are %q, and their list %q", tips, listed)
	}
}

// checkFit wants a page no wider than the window, with nothing cut off but in a box that the keyboard can scroll.
func (r reader) checkFit(width int) {
	check(r.t, r.resize(width))
	if got := r.texts(`[innerWidth, document.documentElement.scrollWidth <= innerWidth]`); !slices.Equal(got, []string{fmt.Sprint(width), "true"}) {
		r.t.Errorf("at %d pixels, the window's width and whether the page fits are %q", width, got)
	}
	if cut := r.texts(`all("main :not(svg, svg *, input, [tabindex='0'])").filter(e =>
		getComputedStyle(e).overflowX != "visible" && e.scrollWidth > e.clientWidth + 1).map(e => e.textContent)`); len(cut) > 0 {
		r.t.Errorf("at %d pixels these are cut off: %q", width, cut)
	}
}

// checkPrint wants on paper the texts given, and every cell and heading of every tab, as often as the page has it.
// Of the students' panels, it wants the one that is open.
func (r reader) checkPrint(texts ...string) {
	wanted := map[string]int{}
	// Paper breaks lines, and joins letters such as fi.
	squeeze := func(text string) string {
		return strings.ToLower(strings.Join(strings.Fields(norm.NFKC.String(text)), ""))
	}
	for _, text := range append(r.texts(`all("td, th, h1, h2, h3").filter(e => !e.closest(".student:not(:target), .students:not(:has(:target))")).map(e => e.textContent)`), texts...) {
		wanted[squeeze(text)]++
	}
	sheets := r.printed()
	paper := squeeze(sheets)
	for text, times := range wanted {
		if printed := strings.Count(paper, text); printed < times {
			r.t.Errorf("the page has %q %d times, and the paper %d", text, times, printed)
		}
	}
	for sheet := range strings.SplitSeq(sheets, "\f") {
		if strings.Count(sheet, "\nq") > 30 && !strings.Contains(squeeze(sheet), "training") {
			r.t.Errorf("a sheet of the items has no headings:\n%s", sheet)
		}
	}
}

// printed returns the text on paper, with a form feed after each sheet.
func (r reader) printed() string {
	pdf, err := r.print()
	check(r.t, err)
	command := exec.CommandContext(r.t.Context(), peertest.Program(r.t, "pdftotext"), "-raw", "-", "-")
	command.Stdin = bytes.NewReader(pdf)
	return string(must(command.Output()))
}
