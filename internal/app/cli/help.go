package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
)

const helpWidth = 80

// writeUsage follows a command's description in its help. Unlike cobra's own,
// it wraps the flags' descriptions.
func writeUsage(cmd *cobra.Command) error {
	var sections []string
	section := func(title, body string) {
		if body = strings.TrimRight(body, " \n"); body != "" {
			sections = append(sections, title+"\n"+body+"\n")
		}
	}
	if cmd.HasSubCommands() {
		section("Usage:", "  "+cmd.CommandPath()+" COMMAND")
	} else {
		section("Usage:", "  "+cmd.UseLine())
	}
	section("Examples:", cmd.Example)
	others := "Commands:"
	for _, group := range cmd.Groups() {
		section(group.Title, commandList(cmd, group.ID))
		others = "Other commands:"
	}
	section(others, commandList(cmd, ""))
	section("Flags:", cmd.Flags().FlagUsagesWrapped(helpWidth))
	if cmd.HasSubCommands() {
		sections = append(sections, fmt.Sprintf("Run '%s COMMAND --help' for a command's flags and examples.\n", cmd.CommandPath()))
	}
	_, err := io.WriteString(cmd.OutOrStderr(), strings.Join(sections, "\n"))
	return err
}

func commandList(parent *cobra.Command, group string) string {
	var list strings.Builder
	for _, cmd := range parent.Commands() {
		if cmd.GroupID == group && cmd.IsAvailableCommand() {
			fmt.Fprintf(&list, "  %-*s %s\n", cmd.NamePadding(), cmd.Name(), cmd.Short)
		}
	}
	return list.String()
}
