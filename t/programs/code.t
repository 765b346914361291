# Programs that others wrote, unmarked: their stacks and functions agree with stock perf's.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Live;
use Ptprv::Stacks;
use Ptprv::Summary;
use Ptprv::Test;

plan skip_all => $_ for grep { $_ } why_not_live();
# Open MPI would start a daemon.
local $ENV{OMPI_MCA_ess_singleton_isolated} = 1;

spew('in.melt', map { "$_\n" } 'units lj', 'lattice fcc 0.8', 'region box block 0 12 0 12 0 12', 'create_box 1 box',
	'create_atoms 1 box', 'mass 1 1', 'velocity all create 1.5 1', 'pair_style lj/cut 2.5', 'pair_coeff 1 1 1 1',
	'fix 1 all nve', 'run 600');
spew('work.py', <<'END');
import json, re, zlib
rows = [{'key': str(i * 7919 % 100003), 'values': list(range(i % 9))} for i in range(60000)]
for _ in range(4):
    text = json.dumps(sorted(rows, key=lambda row: row['key']))
    zlib.compress(text.encode()), json.loads(text), re.findall(r'\d+', text)
END
spew('work.js', <<'END');
const fib = n => n < 2 ? n : fib(n - 1) + fib(n - 2);
const rows = Array.from({ length: 100000 }, (_, i) => ({ key: `k${i * 7919 % 100003}`, values: [i, 2 * i] }));
for (let i = 0; i < 6; i++)
	fib(33), JSON.parse(JSON.stringify(rows)).sort((a, b) => a.key < b.key ? -1 : 1);
console.log(process.pid);
END

# `top` fits the headline, and `path` a line of the folded stacks.
my @PROGRAMS = (
	{ name => 'LAMMPS', command => [qw(lmp -in in.melt -log none)], top => qr/\d+% of the CPU time is in LAMMPS_NS::PairLJCut::compute/,
		path => qr/;LAMMPS_NS::Verlet::run;LAMMPS_NS::PairLJCut::compute\z/ },
	{ name => 'Python', command => [qw(/usr/bin/python3 work.py)], path => qr/;Py_BytesMain;.*;_PyEval_EvalFrameDefault;.*;deflate\b/ },
	{ name => 'Node', command => [qw(node --perf-basic-prof work.js)], path => qr/;node::Start;.*\*fib .*work\.js.*;.*\*fib / },
);

sub check ($program, @recorder) {
	plan skip_all => "$_ is not installed" for grep { run('sh', '-c', 'command -v "$0"', $_)->{status} } $program->{command}[0];
	my $result = run(@recorder, qw(-q --max-size 1G --), @{ $program->{command} });
	my $summary = summary('perf.data');
	note "$_->{kind}: $_->{text}" for @{ $summary->{findings} };
	same_stacks('perf.data', $recorder[0] eq 'perf');
	same_top_functions('perf.data', $summary);
	ok((grep { $_->{text} =~ $program->{top} } @{ $summary->{findings} }), 'the finding') if $program->{top};
	ok((grep { $_ =~ $program->{path} } keys %{ folded('perf.data') }), 'a call path');
	unlink "/tmp/perf-$_.map" for $result->{out} =~ /\A(\d+)\n\z/;
	return;
}

for my $program (@PROGRAMS) {
	subtest "$program->{name}, with -a" => \&check, $program, built('bin/pt-record'), qw(--stacks --sample 1000 -a);
	subtest "$program->{name}, without" => \&check, $program, built('bin/pt-record'), qw(--stacks --sample 1000);
	subtest "$program->{name}, by plain perf" => \&check, $program, qw(perf record -m 32M -F 1000 --call-graph), 'dwarf,16384';
}

done_testing;
