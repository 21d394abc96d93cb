package format

import (
	"fmt"
	"strings"
	"testing"

	"mastery/data/schema"
)

func TestRolesAreToldByWhatTheColumnsHold(t *testing.T) {
	const skillsFirst = "3,7\n1,1,2\n50,51,52\n1,0,1\n"
	const skills = "user,item,skill,correct\n"
	for name, file := range map[string]struct {
		content string
		options Options
		want    string
	}{
		"skills above items":     {content: skillsFirst, want: "7 50 1 [1], 7 51 0 [1], 7 52 1 [2]"},
		"items above skills":     {content: "3,7\n50,51,52\n1,1,2\n1,0,1\n", want: "7 50 1 [1], 7 51 0 [1], 7 52 1 [2]"},
		"six lines":              {content: "7,3\n1,1,2\n50,51,52\n1,0,1\nNA\nNA\n", want: "7 50 1 [1], 7 51 0 [1], 7 52 1 [2]"},
		"the line that is named": {skillsFirst, Options{ItemColumn: "2"}, "7 1 1 [50], 7 1 0 [51], 7 2 1 [52]"},
		"a later file, too small to tell": {"1,7\n1\n50\n1\n", Options{Decided: &schema.Decisions{SkillsFirst: true}},
			"7 50 1 [1]"},
		"ranges": {content: skills + "a,1,1,1\na,2,1:3,1\na,3,3,0\n", want: "a 1 1 [1], a 2 1 [1|2|3], a 3 0 [3]"},
		"ratios": {content: skills + "a,1,1,1\na,2,1:2,1\na,3,2:1,0\na,4,2,0\n",
			want: "a 1 1 [1], a 2 1 [1:2], a 3 0 [2:1], a 4 0 [2]"},
		"a range in a later file": {skills + "a,1,1:2,1\n", Options{Decided: &schema.Decisions{Ranges: true}}, "a 1 1 [1|2]"},
		"the warehouse, by item":  {content: "id,item,resp,wave\n1,a,1,2\n2,a,0,1\n", want: "1 a 1 #2, 2 a 0 #1"},
		"an id that recurs":       {content: "id,question,correct\n1,a,1\n1,b,0\n2,a,1\n", want: "1 a 1, 1 b 0, 2 a 1"},
		"numbered waves":          {content: "user,item,correct,Time Point\na,1,1,T10\na,1,0,t2\n", want: "a 1 1 #10, a 1 0 #2"},
		"named waves":             {content: "user,item,correct,occasion\na,1,1,Post-test\na,1,0,pre\n", want: "a 1 1 #2, a 1 0 #0"},
		"waves called time":       {content: "user,item,correct,time\na,1,1,T2\na,1,0,T1\n", want: "a 1 1 #2, a 1 0 #1"},
		"waves of a wide table": {content: "student,wave,Q1,Q2\n1,2,1,0\n1,1,0,1\n",
			want: "1 Q1 1 #2, 1 Q2 0 #2, 1 Q1 0 #1, 1 Q2 1 #1"},
		"waves, overruled": {"user,item,correct,wave\na,1,1,2\na,1,0,1\n", Options{TimeColumn: "none"}, "a 1 1, a 1 0"},
		"Riiid with its lectures": {content: "timestamp,user_id,content_id,content_type_id,task_container_id," +
			"answered_correctly,tags,tag\n0,1,10,0,0,1,3 4,\n1000,1,99,1,1,-1,,8\n2000,1,11,0,2,0,4,\n",
			want: "1 10 1 [3|4] @0, 1 11 0 [4] @2"},
	} {
		t.Run(name, func(t *testing.T) {
			log := mustRead(t, file.content, file.options)
			wantRows(t, log, strings.Split(file.want, ", "))
			if log.Warnings != nil {
				t.Error(log.Warnings)
			}
		})
	}
	wantRefusal(t, "id,item,correct\n1,a,1\n2,b,0\n3,a,1\n", Options{}, "no student column")
	wantRefusal(t, "id,question,correct\n1,Why?,1\n2,How?,0\n1,Why?,1\n", Options{}, "no student column")
}

func TestWavesOrderALongFile(t *testing.T) {
	const rows = 60_000
	log := mustRead(t, "id,item,resp,wave\n"+strings.Repeat("1,a,1,2\n", rows)+strings.Repeat("1,a,0,1\n", rows), Options{})
	checkShape(t, log)
	for row, rank := range log.Rank {
		if rank != int64(2-row/rows) {
			t.Fatalf("row %d has the rank %d", row, rank)
		}
	}
}

func TestADoubtfulColumnIsNamed(t *testing.T) {
	table := func(name string, cells ...string) string {
		text := "user,item,correct," + name + "\n"
		for row := range 12 {
			text += fmt.Sprintf("s%d,q%d,1,%s\n", row/4, row%4, cells[row%len(cells)])
		}
		return text
	}
	for want, content := range map[string]string{
		"--skill-column chapter": table("chapter", "1", "2"),
		"--skill-column Thema":   table("Thema", "Brüche", "Winkel"),
		"--skill-column strang":  table("strang", "ratio", "area"),
		"--skill-column section": table("section", "1.1", "1.2"),
		`waves under "wave"`:     table("wave", "Spring", "Fall"),
		"may be swapped":         "user,item,skill,correct\n" + strings.Repeat("a,x,1,1\na,x,2,1\na,y,3,0\na,y,4,1\n", 2),
		"--time-column session":  table("session", "2", "1"),
		`{not used "term"}`:      table("term", "autumn"),
		`"1:3" is read as one`:   table("skill", "1:2", "1:3"),
	} {
		log := mustRead(t, content, Options{})
		if said := fmt.Sprint(log.Warnings, log.Roles); !strings.Contains(said, want) {
			t.Errorf("got %s, want %s", said, want)
		}
	}
	for _, content := range []string{table("school", "North"), table("device", "phone", "tablet", "laptop"),
		table("difficulty", "easy", "hard"), table("solution", "Paris", "Rome")} {
		if log := mustRead(t, content, Options{}); log.Warnings != nil {
			t.Error(log.Warnings)
		}
	}
}
