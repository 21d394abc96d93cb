package format

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"mastery/data/schema"
)

// ableClass is a class in which most get each question right, and nobody all.
func ableClass(students int) class {
	c := make(class, students)
	for student := range c {
		for item := range classItems {
			c[student] = append(c[student], item != student%classItems)
		}
	}
	return c
}

func TestAKeyIsFoundWithoutItsUsualLabel(t *testing.T) {
	c := ableClass(18)
	for _, options := range []string{"T F", "A B C D", "1 2 3 4"} {
		write := c.options(options)
		for _, label := range []string{"", "000000", "99999", "Correct", "Teacher key", "Mark scheme", "key@x.org", "Réponses"} {
			key, sheet := label+across(",$k", write, -1)+"\n", c.wide(",$a", write)
			t.Run(options+" "+label, func(t *testing.T) {
				c.check(t, mustRead(t, wideHeader+key+sheet, Options{}))
				c.check(t, mustRead(t, wideHeader+sheet+key, Options{}))
			})
		}
	}
	for _, name := range []string{"correct_ans", "truth", "right_option", "Actual Answer"} {
		c.check(t, mustRead(t, "user,item,answer,"+name+"\n"+c.long("S$s,Q$q,$a,$k", c.options("T F")), Options{}))
	}
}

func TestANamelessStudentIsNoKey(t *testing.T) {
	c := ableClass(18)
	truths := c.options("T F")
	wantRefusal(t, wideHeader+",F,F,T,F,F,T\n"+c.wide(",$a", truths), Options{}, "line 2", "write KEY")
	wantRefusal(t, wideHeader+",1,0,1,1,1,1\n"+c.wide(",$a", c.bits), Options{}, "line 2", "student is blank")
}

func TestRowsOfFiguresAreFoundWithoutTheirUsualLabel(t *testing.T) {
	c := ableClass(18)
	bits, marks, maxima := c.wide(",$a", c.bits), c.wide(",$a", c.marks), across(",$m", c.marks, -1)+"\n"
	long := "student,item,correct\n" + c.long("S$s,Q$q,$a", c.bits)
	for name, content := range map[string]string{
		"totals":      wideHeader + bits + strings.Repeat(",15", classItems) + "\n",
		"averages":    wideHeader + bits + strings.Repeat(",0.83", classItems) + "\n",
		"maxima":      wideHeader + maxima + marks,
		"total marks": wideHeader + "Total marks" + maxima + marks,
		"a count":     long + "Count,108,\n",
		"a legend":    long + "Key: 1 = right,0 = wrong,\n",
		"a section":   long + "S1,Section A total,3\nS2,Subtotal 1,1\n",
		"records":     long + "Records:,108,\n",
	} {
		t.Run(name, func(t *testing.T) { c.check(t, mustRead(t, content, Options{})) })
	}
}

func TestASubtotalOfScatteredQuestionsIsNoItem(t *testing.T) {
	const students, items = 28, 24
	generator := rand.New(rand.NewPCG(3, 4))
	text := "student"
	for item := range items {
		text += fmt.Sprintf(",Q%d /2", item+1)
	}
	text += ",Algebra /16,Shape /16,Number /16,Essay /16\n"
	for student := range students {
		text += fmt.Sprint("S", student)
		var sums [3]int
		for item := range items {
			marks := generator.IntN(3)
			sums[item%3] += marks
			text += fmt.Sprint(",", marks)
		}
		text += fmt.Sprintf(",%d,%d,%d,%d\n", sums[0], sums[1], sums[2], 4+generator.IntN(9))
	}
	got := mustRead(t, text, Options{}).Item.IDs.Names()
	if len(got) != items+1 || got[items] != "Essay /16" {
		t.Errorf("the items are %q, want the questions and the essay", got)
	}
}

func TestAMarkBookIsNotTakenForMoodle(t *testing.T) {
	c := newClass(12)
	for _, questions := range []string{"Essay /1,Q2 /2,Q3 /2,Q4 /5,Q5 /1,Q6 /4", "Q1 /1,Q2 /2,Essay /2,Q4 /5,Q5 /1,Q6 /4"} {
		rows := c.rows(func(s int) string { return fmt.Sprint("S", s, ",Ann,Lee,7a,red", across(",$a", c.marks, s)) })
		c.check(t, mustRead(t, "ID,First name,Surname,Class,Group,"+questions+"\n"+rows, Options{}))
	}
}

func TestHeadingsThatAFrameRenumberedKeepTheirPoints(t *testing.T) {
	c := newClass(12)
	canvas := func(points ...string) (text string) {
		for item, heading := range points {
			text += fmt.Sprintf(",1%d: Pick,%s", item, heading)
		}
		return "name,id,submitted" + text + "\n"
	}
	attempts := c.rows(func(s int) string {
		return fmt.Sprint("Ann,", s, ",2024-05-01 09:00:00 UTC", across(",b,$a", c.bits, s))
	})
	c.check(t, mustRead(t, canvas("1", "1.1", "1.2", "1.3", "1.4", "1.5")+attempts, Options{}))
	c.check(t, mustRead(t, canvas("1", "1_duplicated_0", "1_duplicated_1", "1.0", "1.0_duplicated_0", "1.0.1")+attempts, Options{}))

	trulySo := mustRead(t, canvas("1", "1.1")+"Ann,1,2024-05-01 09:00:00 UTC,b,1,b,1.1\nBo,2,2024-05-01 09:00:00 UTC,b,1,b,1\n", Options{})
	if trulySo.Outcome[3] != schema.Wrong {
		t.Error("1 of 1.1 points is taken for full marks")
	}

	form := "Timestamp,Username,Pick,Pick [Score]" + strings.TrimSuffix(across(",Pick_duplicated_$q,Pick [Score]_duplicated_$q", c.bits, -1),
		",Pick_duplicated_6,Pick [Score]_duplicated_6") + "\n"
	c.check(t, mustRead(t, form+c.rows(func(s int) string {
		return fmt.Sprint("2024/05/01 9:00:00 AM UTC,s", s, "@x.org", across(",b,$a / 1", c.bits, s))
	}), Options{}))
}

func TestTrueAndFalseBesideAnOutcomeAreOptions(t *testing.T) {
	c := newClass(12)
	both := func(student, item int) string { return c.options("T F")(student, item) + "," + c.bits(student, item) }
	c.check(t, mustRead(t, "user,item,answer,is_correct\n"+c.long("S$s,Q$q,$a", both), Options{}))
}
