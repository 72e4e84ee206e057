# complete.zsh LINE: types LINE and Tab into an interactive zsh, and prints what the line became.
zmodload zsh/zpty
zpty shell zsh -fi
zpty -w shell 'autoload -U compinit; compinit -uD; show() { print -r "<<$BUFFER>>"; }; zle -N show; bindkey "^X^X" show; print RE""ADY'
zpty -r shell said '*READY*'
zpty -wn shell "$1"$'\t\C-x\C-x'
zpty -r shell said '*<<unstick*>>*'
print -r -- ${${said##*<<}%%>>*}
zpty -d shell
