# The start of a bash function. It copies its arguments to the array `a`, with real PIDs for seeded ones.
local a=() word last= ids id list
for word; do
    if [[ $word =~ ^(-p|--pid=|)([0-9]+(,[0-9]+)*)$ && $last != -[snd] ]]; then
        ids=${BASH_REMATCH[2]}, list=
        while [[ $ids ]]; do
            id=${ids%%,*} ids=${ids#*,}
            case $id in @CASES@ esac
            list+=,$id
        done
        word=${BASH_REMATCH[1]}${list#,}
    fi
    a+=("$word") last=$word
done
