#!/bin/bash
# One run on one GPU, which saves before its time limit, is requeued, and resumes.
#
#   sbatch [--partition NAME] scripts/train.sbatch --model deepfm --data answers.csv [FLAG...]
#
# The flags are train's. The run goes to runs/job-ID unless they include --out.
# The program is $TRAIN if that is set, or bin/train under the current folder, or train on PATH.
#
#SBATCH --job-name=mastery
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=8
#SBATCH --mem=16G
#SBATCH --time=4:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

train=("${TRAIN:-$(command -v bin/train || echo train)}")
job=$SLURM_JOB_ID
set -- --gpu=require --out="runs/job-$job" "$@"

# The trainer runs in the background, so that this shell hears Slurm's signals.
echo "job $job, start $((${SLURM_RESTART_COUNT:-0} + 1)): ${SLURM_CPUS_PER_TASK:-1} cores, GPU ${CUDA_VISIBLE_DEVICES:-none}"
"${train[@]}" --resume --threads="${SLURM_CPUS_PER_TASK:-1}" "$@" &
trainer=$!

# save_and_exit [requeue]
save_and_exit() {
	trap '' USR1 TERM
	kill -TERM "$trainer" 2>/dev/null
	wait "$trainer"
	local status=$?
	# 143 is a clean stop. The count ends a job whose time limit is too short to get anywhere.
	if [[ $1 == requeue ]] && ((status == 143 && ${SLURM_RESTART_COUNT:-0} < 100)); then
		scontrol requeue "$job"
	fi
	exit "$status"
}
trap 'echo "the time limit is near: saving, to be requeued"; save_and_exit requeue' USR1
# Slurm itself requeues a job that it preempts, and one that is cancelled must stay so.
trap 'save_and_exit' TERM
wait "$trainer"
