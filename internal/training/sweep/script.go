package sweep

import (
	_ "embed"
	"fmt"
	"regexp"
	"strings"
)

// supervise ends every batch script, scripts/train.sbatch too. It needs the array $train, $job and train's arguments.
//
//go:embed supervise.bash
var supervise string

// script is a job array with a task for each run. It spells out each command, so that an edit to the
// sweep file cannot change a job that is waiting.
func (s *Sweep) script(train []string, runs []run) string {
	array := fmt.Sprintf("--array=0-%d", len(runs)-1)
	if s.request.parallel > 0 {
		array += fmt.Sprintf("%%%d", s.request.parallel)
	}
	var text strings.Builder
	text.WriteString("#!/bin/bash\n")
	common := []string{"--job-name=" + safeName(s.name), array, "--nodes=1", "--ntasks=1", "--requeue", "--open-mode=append"}
	for _, directive := range append(common, s.request.directives...) {
		fmt.Fprintln(&text, "#SBATCH", directive)
	}
	// The last task's SLURM_JOB_ID is the array's too, and would requeue all of it.
	fmt.Fprintf(&text, "\ntrain=(%s)\njob=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID\n\ncase $SLURM_ARRAY_TASK_ID in\n",
		shellWords(train...))
	for task, r := range runs {
		args := r.arguments()
		if s.request.gpus > 0 && r.kind.CUDA {
			args = append(args, "--gpu=require")
		}
		fmt.Fprintf(&text, "%d)\n\trun=%s\n\tset -- %s\n\t;;\n", task, shellWords(r.directory), shellWords(args...))
	}
	fmt.Fprintf(&text, "*) echo \"there is no task $SLURM_ARRAY_TASK_ID\" >&2 && exit 2 ;;\nesac\n"+
		"mkdir -p \"$run\" && exec >>\"$run/%s\" 2>&1 || exit\n\n%s%s", logFile, setUp(s.request.setup), supervise)
	return text.String()
}

var plainWord = regexp.MustCompile(`^[\w./,:=+-]+$`)

// shellWords quotes words so that bash reads each as it is. Line ends are escaped, since sbatch refuses
// a script that has CR LF anywhere.
func shellWords(words ...string) string {
	escape := strings.NewReplacer("'", `'\''`, "\n", `'$'\n''`, "\r", `'$'\r''`)
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainWord.MatchString(word) {
			quoted[i] = "'" + escape.Replace(word) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
