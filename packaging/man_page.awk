# Turns the text of a --help into the man page `name`, so that the two cannot differ.

function roff(text) {
  gsub(/\\/, "\\e", text)
  gsub(/-/, "\\-", text)
  return "\\&" text
}

NR == 1 {
  print ".TH " toupper(name) " 1 \"\" \"splatkiln " version "\" \"User Commands\""
  print ".nh\n.ad l\n.SH NAME"
  sub(/\.$/, "")
  print name " \\- " tolower(substr($0, 1, 1)) substr($0, 2)
  next
}

/^[A-Za-z]+:$/ {
  print ".SH " (sections++ ? toupper(substr($0, 1, length($0) - 1)) : "SYNOPSIS")
  ends_usage = $0 == "Usage:"
  next
}

/^$/ {
  if (ends_usage) print ".SH DESCRIPTION"
  in_paragraph = ends_usage = 0
  next
}

/^  splatkiln / { print ".br\n\\fBsplatkiln\\fR " roff(substr($0, 13)); next }

# An option, a subcommand or a file name, and after two spaces what it means.
/^(      -|  [^ ])/ {
  sub(/^ +/, "")
  match($0, /  +/)
  print ".TP\n\\fB" roff(substr($0, 1, RSTART - 1)) "\\fR\n" roff(substr($0, RSTART + RLENGTH))
  in_paragraph = 0
  next
}

# Its second line.
/^ / { sub(/^ +/, ""); print roff($0); next }

{
  if (!in_paragraph) print ".PP"
  in_paragraph = 1
  print roff($0)
}

END {
  print ".SH SEE ALSO\nA page for each subcommand, such as\n.BR splatkiln\\-publish (1).\nThe manual, in"
  print ".I share/doc/splatkiln\nbeside the program's\n.I bin\nfolder."
}
