package main

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"One of ${enum}."`
}

func (c *completionCommand) Run(parsed *kong.Context) error {
	commands := parsed.Model.Children
	var script string
	switch c.Shell {
	case "fish":
		script = fishCompletion(commands)
	case "zsh":
		script = "autoload -U +X bashcompinit && bashcompinit\n" + bashCompletion(commands)
	default:
		script = bashCompletion(commands)
	}
	_, err := fmt.Print(script)
	return err
}

func commandNames(commands []*kong.Node) string {
	var names []string
	for _, command := range commands {
		names = append(names, command.Name)
	}
	return strings.Join(names, " ")
}

func fishCompletion(commands []*kong.Node) string {
	var script strings.Builder
	fmt.Fprintf(&script, "complete -c dibs -f -n __fish_use_subcommand -a '%s'\n", commandNames(commands))
	for _, command := range commands {
		for _, flag := range command.Flags {
			fmt.Fprintf(&script, "complete -c dibs -n '__fish_seen_subcommand_from %s' -l %s\n",
				command.Name, flag.Name)
		}
	}
	return script.String()
}

// bashScript takes a case for each command's flags, and the names of the commands.
const bashScript = `_dibs() {
  local words word=${COMP_WORDS[COMP_CWORD]}
  case ${COMP_WORDS[1]} in
%s
  esac
  if [ "$COMP_CWORD" = 1 ]; then words='%s'; elif [ "${word#-}" = "$word" ]; then words=; fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _dibs dibs
`

func bashCompletion(commands []*kong.Node) string {
	var cases []string
	for _, command := range commands {
		var flags []string
		for _, flag := range command.Flags {
			flags = append(flags, "--"+flag.Name)
		}
		cases = append(cases, fmt.Sprintf("    %s) words='%s' ;;", command.Name, strings.Join(flags, " ")))
	}
	return fmt.Sprintf(bashScript, strings.Join(cases, "\n"), commandNames(commands))
}
