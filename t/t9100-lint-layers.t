# scripts/lint-layers passes a small sound tree, and fails on each fault that is planted in it.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use File::Basename qw(dirname);
use File::Path qw(make_path remove_tree);
use Test::More;

use Ptprv::Test;

my $TYPES = 'model/timeline/types.h';

sub includes (@headers) { return join '', map { qq{#include "$_"\n} } @headers }
sub types ($more) { return "enum { TYPE_A = 100, TYPE_B = 101, TYPE_R = 200, TYPE_R_LAST = 299, $more };\n" }
sub track ($members) { return "static const struct track one = {\n\t$members\n};\n" }

my %SOUND = (
	(map { ("$_/a.h" => '') } qw(lib lib/formats intelpt model decode decode/perf decode/ctf views record
		record/host record/perf record/job record/job/node report report/analysis report/output t)),
	'report/analysis/table.h' => '',
	'record/mark/ptmark.h' => '',
	'decode/perf/b.h' => includes(qw(decode/a.h intelpt/a.h model/a.h lib/formats/a.h)),
	'report/b.h' => includes(qw(decode/perf/a.h views/a.h report/analysis/a.h report/output/a.h)),
	'report/output/b.h' => includes('report/analysis/table.h') . qq{/*\n#include "views/a.h"\n*/\n},
	$TYPES => types(''),
	'views/first.h' => track('TYPE_A, "a"') . "/* { TYPE_A, was 75000001 */\n",
	'views/second.h' => track('.name = "b", .type = TYPE_B'),
	'lib/state.c' => 'const char *const names[] = { "a" }; int get(void) { static const int n = 1; return n; }',
	'lib/context.c' => 'static __thread void *current; void **get(void) { return &current; }',
	'record/state.c' => 'int outside_pt_report;',
);

sub lint (%changes) {
	my %files = (%SOUND, %changes);
	remove_tree(glob '*');
	for my $path (keys %files) {
		make_path(dirname($path), dirname("build/obj/$path"));
		spew($path, $files{$path});
	}
	for my $stem (map { /(.*)\.c\z/ } keys %files) {
		run(qw(cc -c), "$stem.c", '-o', "build/obj/$stem.o")->{status} and BAIL_OUT("cannot compile $stem.c");
	}
	my $result = run(source('scripts/lint-layers'), 'build');
	return "$result->{status} $result->{out}$result->{err}";
}

sub finds ($name, $message, %changes) {
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return like(lint(%changes), qr/\A1 .*$message/s, $name);
}

is(lint(), '0 ', 'the sound tree passes');

for my $case (
	[qw(lib model)], [qw(record decode)], [qw(intelpt model)], [qw(model intelpt)], [qw(decode views)],
	[qw(views decode)], [qw(report record)], [qw(report/analysis views)], [qw(report/analysis report)],
	[qw(report/output report/analysis)], [qw(views t)],
) {
	my ($from, $to) = @$case;
	finds("$from includes $to", qr{$from/new.h:1: $from/ may not include $to/a.h},
		"$from/new.h" => includes("$to/a.h"));
}
finds('by a relative path', qr{may not include decode/a.h}, 'views/new.h' => includes('../decode/a.h'));
finds('by the include path', qr{may not include record/mark}, 'views/new.h' => "#include <ptmark.h>\n");
finds('a folder that the table lacks', qr{extra/a.h: .* no layer}, 'extra/a.h' => '');

finds('a folder and its subfolder', qr{each other: decode -> decode/perf -> decode\n},
	'decode/new.h' => includes('decode/perf/a.h'));
finds('two subfolders', qr{each other: decode/ctf -> decode/perf -> decode/ctf\n},
	'decode/ctf/new.h' => includes('decode/perf/a.h'), 'decode/perf/new.h' => includes('decode/ctf/a.h'));
finds('three folders', qr{record/host -> record/job -> record/perf -> record/host\n},
	'record/host/new.h' => includes('record/job/a.h'), 'record/job/new.h' => includes('record/perf/a.h'),
	'record/perf/new.h' => includes('record/host/a.h'));
finds("a cycle through one folder's subfolder", qr{record/host -> record/job -> record/host\n},
	'record/host/new.h' => includes('record/job/a.h'), 'record/job/node/new.h' => includes('record/host/a.h'));

finds('two types with one number', qr/TYPE_C and TYPE_B both have/, $TYPES => types('TYPE_C = 101'));
finds('a type inside a range', qr/TYPE_C and TYPE_R both have/, $TYPES => types('TYPE_C = 299'));
finds('ranges that overlap', qr/TYPE_R and TYPE_C both have/, $TYPES => types('TYPE_C = 150, TYPE_C_LAST = 200'));
finds('a type without a number', qr/TYPE_C needs a decimal number/, $TYPES => types('TYPE_C'));
finds("two tracks with one type: $_", qr{is also the type of the track at views/first.h:2},
	'views/new.h' => track($_)) for 'TYPE_A, "c"', '.name = "c", .type = TYPE_A';
finds("a bare number: $_", qr{views/new.h:\d: .* not given as a number}, 'views/new.h' => track($_))
	for '7, "c"', '.name = "c", .type = 7';
finds('a number in a macro', qr/not given as a number/, 'views/new.h' => "#define MINE 75000999\n");
finds("a view's own enumerator", qr/TYPE_MINE is not in/, 'views/new.h' => track('TYPE_MINE, "c"'));
finds('two views with one range', qr{views/a.c also takes types from the range TYPE_R},
	map { ("views/$_.c" => "#define OURS TYPE_RANGE(TYPE_R)\n") } qw(a b));
finds("a neighbour's number", qr/TYPE_A is no range/, 'views/first.h' => track('TYPE_A + 1, "a"'));

for my $case (
	[lib => 'int count;'], [intelpt => 'int count = 1;'], [decode => 'static int count;'],
	[model => 'void f(void) { static int count; }'], [views => '__thread int count;'],
	['report/output' => 'const char *count[] = { "a" };'],
) {
	my ($folder, $code) = @$case;
	finds("$folder: $code", qr{$folder/new.c: count is global or static}, "$folder/new.c" => $code);
}
finds('an exception covers one variable', qr{lib/context.c: count is}, 'lib/context.c' => 'int count;');

done_testing;
