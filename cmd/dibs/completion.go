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
	var names, cases, fish []string
	for _, command := range parsed.Model.Children {
		var flags []string
		for _, flag := range command.Flags {
			flags = append(flags, "--"+flag.Name)
			fish = append(fish, fmt.Sprintf("complete -c dibs -n '__fish_seen_subcommand_from %s' -l %s", command.Name, flag.Name))
		}
		names, cases = append(names, command.Name), append(cases, fmt.Sprintf("    %s) words='%s' ;;", command.Name, strings.Join(flags, " ")))
	}
	if c.Shell == "fish" {
		_, err := fmt.Printf("complete -c dibs -f -n __fish_use_subcommand -a '%s'\n%s\n", strings.Join(names, " "), strings.Join(fish, "\n"))
		return err
	}
	if c.Shell == "zsh" {
		fmt.Println("autoload -U +X bashcompinit && bashcompinit")
	}
	_, err := fmt.Printf(`_dibs() {
  local words word=${COMP_WORDS[COMP_CWORD]}
  case ${COMP_WORDS[1]} in
%s
  esac
  if [ "$COMP_CWORD" = 1 ]; then words='%s'; elif [ "${word#-}" = "$word" ]; then words=; fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _dibs dibs
`, strings.Join(cases, "\n"), strings.Join(names, " "))
	return err
}
