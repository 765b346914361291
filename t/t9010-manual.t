# The man pages and bash's completion have every option, group and function, and are well formed.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Test;

sub page ($name) { return built('share/man/man' . substr($name, -1) . "/$name") }
sub plain ($name) { return slurp(page($name)) =~ s/\\f\[\w?\]|\\&//gr =~ s/\\-/-/gr }
sub squeezed ($text) { return join ' ', split ' ', $text }

# What is offered at the end of a line: words, and "(default)" for files or "(dirnames)".
sub offered ($line) {
	my @words = $line =~ /([=:]|[^ =:]+|(?<= )\z)/g;
	my $script = <<~'END';
		compopt() { echo "($2)"; }
		. "$0"
		COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
		_ptprv "$1" "${COMP_WORDS[-1]#=}"
		echo "${COMPREPLY[@]}"
		END
	my $result = run({ env => { PATH => built('bin') . ":$ENV{PATH}" } },
		'bash', '-c', $script, built("share/bash-completion/completions/$words[0]"), @words);
	return squeezed($result->{out} . $result->{err});
}

for my $tool (qw(pt-record pt-report)) {
	my $help = run(built("bin/$tool"), '--help')->{out};
	my $page = squeezed(plain("$tool.1"));
	my @entries = map { squeezed(".TP $_") } $help =~ /^ +(\S.*\n(?: {7,}.*\n)*)/mg;
	@entries = grep { !/^\.TP $tool/ } @entries;
	same_list [grep { index($page, $_) >= 0 } @entries], \@entries, "$tool.1 has all of --help";
	same_list [split ' ', offered("$tool --")], [$help =~ /^ {2,6}(?:-\w, )?(--[\w-]+)/mg],
		'and so has the completion';
	my ($examples) = plain("$tool.1") =~ /^\.EX$(.*)^\.EE$/ms;
	is_deeply [grep { $help !~ /\Q$_\E\b/ } $examples =~ / (--[\w-]+)/g], [],
		"the examples' options exist";
}

my @exported = slurp(source('record/mark/ptmark.map')) =~ /^\t(ptmark_\w+);/mg;
same_list [sort(plain('ptmark.3') =~ /^\w.* (ptmark_\w+)(?:\(.*\))?(?<!ptmark_id);$/mg)],
	[sort @exported], 'ptmark.3 declares all that the library exports';
spew 'example.c', plain('ptmark.3') =~ /^\.EX$(.*)^\.EE$/ms;
is run(qw(cc -Wall -Werror example.c -I), built('include'), built('lib/libptmark.a'), '-pthread')
	->{status}, 0, 'and its example builds';

SKIP: {
	skip 'groff is not installed', 3 if run(qw(groff --version))->{status};
	is_deeply [run(qw(groff -man -Tutf8 -ww -z), page($_))->@{qw(status err)}], [0, ''],
		"groff takes $_ without a warning" for qw(pt-record.1 pt-report.1 ptmark.3);
}

for my $case (
	['pt-report --list', '--list-views'],
	['pt-report a.data --str', '--strict'],
	['pt-report ', '(default)'],
	['pt-report --text ', '(default)'],
	['pt-report --summary ', '(default)'],
	['pt-report --summary=', 'full json'],
	['pt-report --engine ', 'native perf'],
	['pt-report -o ', '(default)'],
	['pt-report --symfs ', '(dirnames)'],
	['pt-report -j ', ''],
	['pt-report --views sysc', 'syscalls'],
	['pt-report --views=interrupts,sysc', 'interrupts,syscalls'],
	['pt-report --views -interrupts,-sysc', '-interrupts,-syscalls'],
	['pt-record --without s', 'sched softirq syscalls'],
	['pt-record -a --only irq,pt-', 'irq,pt-power'],
	['pt-record --require=ptw', 'ptwrite'],
	['pt-record -o out -e irq:softirq_entry --only=irq --dry', '--dry-run'],
	['pt-record -a pt-reco', '(default) pt-record'],
	['pt-report-mpi --engine ', 'native perf'],
	['pt-record -a -- ./app --dry', '(default)'],
	['pt-record ./app --only ', '(default)'],
) {
	is offered($case->[0]), $case->[1], "'$case->[0]' is completed";
}

done_testing;
