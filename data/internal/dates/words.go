package dates

import (
	"strings"
	"time"
)

// The names of months, from January, and of weekdays: in English, German, French, Spanish, Portuguese,
// Italian, Dutch, the Scandinavian languages, Polish, Russian, Turkish, Indonesian, Catalan, Czech, Romanian
// and Ukrainian.
var (
	monthNames = [12]string{
		"january januar jänner janvier enero janeiro gennaio januari stycznia января январь ocak " +
			"gener ledna ianuarie січня",
		"february februar février febrero fevereiro febbraio februari lutego февраля февраль şubat " +
			"febrer února februarie лютого",
		"march märz mrz mars marzo março maart mrt marts marca марта mart maret " +
			"març března martie березня",
		"april avril abril aprile kwietnia апреля апрель nisan " +
			"dubna aprilie квітня",
		"may mai mayo maio maggio mei maj maja мая май mayıs " +
			"maig května травня",
		"june juni juin junio junho giugno czerwca июня июнь haziran " +
			"juny června iunie червня",
		"july juli juillet julio julho luglio lipca июля июль temmuz " +
			"juliol července iulie липня",
		"august août agosto augustus augusti sierpnia августа ağustos agustus " +
			"agost srpna серпня",
		"september septembre septiembre setembro settembre września сентября сентябрь eylül " +
			"setembre září septembrie вересня",
		"october oktober octobre octubre outubro ottobre października октября октябрь ekim " +
			"října octombrie жовтня",
		"november novembre noviembre novembro listopada ноября ноябрь kasım " +
			"listopadu noiembrie листопада",
		"december dezember décembre diciembre dezembro dicembre desember grudnia декабря декабрь aralık " +
			"desembre prosince decembrie грудня",
	}
	weekdayNames = "monday tuesday wednesday thursday friday saturday sunday " +
		"montag dienstag mittwoch donnerstag freitag samstag sonntag lundi mardi mercredi jeudi vendredi samedi dimanche " +
		"lunes martes miércoles jueves viernes sábado domingo segunda terça quarta quinta sexta feira " +
		"lunedì martedì mercoledì giovedì venerdì sabato domenica maandag dinsdag woensdag donderdag vrijdag " +
		"zaterdag zondag måndag tisdag onsdag torsdag fredag lördag söndag mandag tirsdag lørdag søndag " +
		"poniedziałek wtorek środa czwartek piątek sobota niedziela понедельник вторник среда четверг пятница " +
		"суббота воскресенье pazartesi salı çarşamba perşembe cumartesi senin selasa rabu kamis jumat sabtu minggu"
	// fillerWords stand between the parts of a date, as in "the 11th of March at 3 PM".
	fillerWords = "t at of the st nd rd th er de del den à às a las la alle ore um uhr om uur kl klo h hs hrs r г в pukul"
)

// monthOf maps each name of a month, and each abbreviation that fits one month only, to its number.
var monthOf = func() map[string]time.Month {
	months := map[string]time.Month{}
	for i, names := range monthNames {
		for _, prefix := range prefixes(names, 3) {
			if other, taken := months[prefix]; taken && other != time.Month(i+1) {
				months[prefix] = 0
			} else {
				months[prefix] = time.Month(i + 1)
			}
		}
	}
	return months
}()

var (
	isWeekday = setOf(prefixes(weekdayNames, 2))
	isFiller  = setOf(strings.Fields(fillerWords))
)

// prefixes returns the words, and their beginnings of at least that many letters.
func prefixes(words string, shortest int) []string {
	var all []string
	for word := range strings.FieldsSeq(words) {
		letters := []rune(word)
		for length := shortest; length <= len(letters); length++ {
			all = append(all, string(letters[:length]))
		}
	}
	return all
}

func setOf(words []string) map[string]bool {
	set := map[string]bool{}
	for _, word := range words {
		set[word] = true
	}
	return set
}

// plainMarks rewrites the spaces, the marks of morning and afternoon, and the East Asian units that locales put in dates.
var plainMarks = func() *strings.Replacer {
	var pairs []string
	for _, day := range "一二三四五六日天" {
		pairs = append(pairs, "星期"+string(day), " ", "周"+string(day), " ", "週"+string(day), " ")
	}
	for _, day := range "月火水木金土日월화수목금토일" {
		pairs = append(pairs, "("+string(day)+")", " ", string(day)+"曜日", " ", string(day)+"요일", " ")
	}
	for _, marks := range [][]string{
		{" AM ", "a.m.", "A.M.", "a. m.", "a.\u00a0m.", "a.\u202fm.", "上午", "午前", "오전", "π.μ."},
		{" PM ", "p.m.", "P.M.", "p. m.", "p.\u00a0m.", "p.\u202fm.", "下午", "午後", "오후", "μ.μ."},
		{" ", "\u00a0", "\u202f", "\u2009", "\u3000", "日", "일", "秒", "초", "º", " d’", " d'"},
		{"", "\u200e", "\u200f"},
		{"-", "\u2212", "年", "月", "년", "월"},
		{":", "時", "时", "分", "시 ", "분 ", "："},
	} {
		for _, mark := range marks[1:] {
			pairs = append(pairs, mark, marks[0])
		}
	}
	return strings.NewReplacer(pairs...)
}()
