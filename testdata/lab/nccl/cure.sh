# shellcheck shell=bash
# shellcheck disable=SC2154 # run.sh and ranks.sh set the variables
# Following unstick's advice as a user would. cures.tsv says which piece: its place among the first cause's advice,
# and words of its command. Each node pastes its own. The job is restarted only if the advice says so.

follow() { # follow RESULT PLACE WORDS NODE...: fails if the result has no such advice
  local advice pasted n
  advice=$(jq -ce --argjson place "$2" --arg words "$3" \
    'select(.verdict == "fault").causes[0].advice[$place - 1] | select(.command // "" | contains($words))' "$1") || return
  pasted=$(jq -r .command <<<"$advice")
  echo "lab: following $advice" >&2
  case $pasted in
    export\ * | unset\ *) echo "$pasted" >>/run/lab/settings ;;
    *) for n in "${@:4}"; do enter "${n#node-}" sh -ec "sudo() { \"\$@\"; }; $pasted" || exit 3; done ;;
  esac
  [[ $(jq -r .text <<<"$advice") != *[Rr]estart* ]] || restarting=1
}

found_clear() {
  local out=/run/lab/again
  mkdir -p $out
  examine
  jq -se 'all(.verdict == "clear")' $out/{a,b}.out >/dev/null
}

cure() {
  local place words n followed restarting was_running
  IFS=$'\t' read -r _ place words < <(grep "^$scenario"$'\t' "$here/cures.tsv") || return 0
  ! said 'AllReduce: 0' "$started" || was_running=1
  if [ -e "$out/login.out" ]; then
    # shellcheck disable=SC2046 # a word for each host
    follow "$out/login.out" "$place" "$words" $(jq -r '.causes[0].hosts[]' "$out/login.out") && followed=1
  else
    for n in a b; do follow "$out/$n.out" "$place" "$words" $n && followed=1; done
  fi
  if [ -z "$followed" ]; then
    echo "lab: advice $place does not have \"$words\""
    jq -c '{verdict, summary, advice: .causes[0].advice}' "$out"/*.out
    exit 3
  fi >&2
  [ -z "$restarting" ] || restart
  running
  # Getting through start-up proves nothing of a job that already had.
  [ -z "$was_running" ] || await 30 found_clear
}
