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
