#!/bin/sh
# Stands in for git's HTTP transport, and for its `ssh`. It connects a seeded remote's address to a local bare
# repository, and leaves any other address to the real program. Rewriting the address would show in `git remote -v`.
name=${0##*/}
if [ "$name" = ssh ]; then
    for argument; do host=$request request=$argument; done
    service=${request%% *} path=${request#* \'}
    address=${host##*@}/${path%\'}
else
    address=${2#*://}
    host=${address%%/*}
    host=${host##*@}
    address=${host%%:*}/${address#*/}
fi
address=${address%/}
repository=@STATE@/git/${address%.git}.git

if [ "$name" = ssh ]; then
    [ -d "$repository" ] || exec ssh "$@"
else
    [ -d "$repository" ] || exec "@STATE@/bin/git-remote-http" "$@"
    read -r _ && printf 'connect\n\n' && read -r _ service && [ -n "$service" ] && echo || exit 0
fi
unset GIT_DIR GIT_WORK_TREE
exec git "${service#git-}" "$repository"
