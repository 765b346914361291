# --openmp leaves a process on libgomp if its code cannot run on libomp, and says so.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Cwd qw(getcwd);
use File::Copy qw(cp);
use POSIX qw(uname);
use Test::More;

use Ptprv::Live;
use Ptprv::Marked;
use Ptprv::OpenMP;
use Ptprv::Test;

plan skip_all => $_ for grep { $_ } why_no_openmp();
plan skip_all => 'the switch is written for x86-64' if (uname)[4] ne 'x86_64';
my $SOURCE = source('t/openmp/needs.c');
my $HERE = getcwd();
my $KEPT = qr/OpenMP is not recorded in processes that need/;

# A library's flags follow the source, so that the linker sees who needs it.
sub build ($name, @flags) {
	my @kind = $name =~ /\.so$/ ? qw(-shared -fPIC) : ();
	rename compile($SOURCE, cc => [qw(gcc -g -fopenmp -fno-optimize-sibling-calls)], flags => \@kind,
		libs => [@flags, '-ldl', '-L.', "-Wl,-rpath,$HERE,--enable-new-dtags,--as-needed"]), $name;
	return "./$name";
}

# Returns what pt-record said.
sub runs_well ($results, @command) {
	my $run = record_openmp(ref $command[0] ? shift @command : (), qw(--only sched), @command);
	is("$run->{status}: $run->{out}", '0: ' . "8\n" x $results, "@command runs as it should");
	return $run->{err};
}

sub count_bursts ($view, $value) {
	return scalar grep { $_->[2] eq $value } all_bursts(convert('perf.data'), $view);
}

my %symbol_of = (allocator => 'omp_(?:alloc|free)', detach => 'omp_fulfill_event',
	target => 'GOMP_target_ext', scan => 'GOMP_loop_start', teams => 'GOMP_teams_reg');
for my $feature (sort keys %symbol_of) {
	my $said = runs_well(1, build($feature, "-D\U$feature"));
	like($said, qr/$KEPT.*\n  $feature uses $symbol_of{$feature}\n.*clang/, 'and is named');
	unlike($said, qr/no OpenMP runtime started/, 'with no other cause');
}
like(runs_well(1, build('now', qw(-DALLOCATOR -fno-plt), '-Wl,-z,now')), $KEPT, 'also with no PLT');

subtest 'each process chooses for itself' => sub {
	my $said = runs_well(4, qw(sh -c), './scan; ./scan; ' . build('plain') . '; ./target');
	is(scalar(() = $said =~ / uses /g), 2, 'each program is named once');
	ok(count_bursts(label => 'parallel in feature'), 'the other one is recorded');
	is_deeply([glob 'perf.data*/openmp-*'], [], 'no note is left behind');
	cp('scan', "scan$_") && chmod 0755, "scan$_" for 0 .. 9;
	like(runs_well(10, qw(sh -c), 'for p in ./scan?; do $p; done'), qr/and 2 more/, 'a long list is cut');
};

subtest 'libraries count' => sub {
	build('libinner.so', qw(-DSCAN -DLIBRARY=inner));
	build('libouter.so', qw(-DSERIAL -DLIBRARY=outer -DCALLS=inner -linner));
	my $named = qr/ uses GOMP_loop_start in \S+libinner\.so/;
	like(runs_well(3, build('deep', qw(-DCALLS=outer -louter))), qr/deep$named/,
		'one that is loaded after libgomp');
	my $plugin = build('deep.so', qw(-DLIBRARY=plugin -DCALLS=outer -louter));
	like(runs_well(4, build('host', qw(-DSERIAL -fno-openmp)), $plugin), qr/host$named/,
		'one that a plugin needs');
	like(runs_well(4, build('idle', '-DSERIAL', '-Wl,--no-as-needed,-lgomp'), $plugin), qr/idle$named/,
		'also if libgomp was loaded before, but not called');
	is(runs_well(3, './host', build('exit.so', qw(-DLIBRARY=plugin -DAT_EXIT))), '',
		'libomp outlasts the destructor of a plugin');
};

subtest 'code that comes when libomp is running' => sub {
	my $late = qr/libomp was already running\n  plain uses /;
	like(runs_well(2, './plain', build('allocator.so', qw(-DALLOCATOR -DLIBRARY=plugin))),
		qr/${late}omp_/, 'is served if libomp can');
	my $plugin = build('target.so', qw(-DTARGET -DLIBRARY=plugin));
	my $run = record_openmp(qw(--only sched ./plain), $plugin);
	is($run->{status}, 127, 'and else ends the program');
	like($run->{err}, qr/has no GOMP_target_ext.*${late}GOMP_target_ext.*LD_PRELOAD/s, 'with a way out');
	like(runs_well(2, 'env', "LD_PRELOAD=$plugin", './plain', $plugin), $KEPT, 'which works');
};

subtest 'the libgomp is that of a plain run' => sub {
	mkdir $_ for qw(by-runpath by-variable);
	cp(run(qw(gcc -print-file-name=libgomp.so.1))->{out} =~ s/\n//r, "$_/libgomp.so.1") for glob 'by-*';
	my $program = build('own', '-DSCAN', "-Wl,-rpath,$HERE/by-runpath");
	for my $case (['./scan', ''], [$program, ''], [$program, "$HERE/by-variable"]) {
		my $how = { env => { LD_LIBRARY_PATH => $case->[1] } };
		my @command = (qw(env LD_DEBUG=libs), $case->[0]);
		my ($plain) = run($how, @command)->{err} =~ /(calling init: \S+libgomp\S+)/;
		like(runs_well(1, $how, @command), qr/\Q$plain\E/, 'the same file is loaded');
	}
};

subtest 'a sanitizer that wraps dlopen() changes nothing' => sub {
	my $how = { env => { ASAN_OPTIONS => 'detect_leaks=0' } };
	my $program = eval { build('sanitized', '-fsanitize=address') };
	plan skip_all => 'AddressSanitizer does not work here' if !$program || run($how, $program)->{status};
	is(runs_well(1, $how, $program), '', 'the program runs on libomp');
};

subtest 'an undeferred task gets its copy' => sub {
	is(runs_well(1, build('copy', '-DCOPY')), '', 'on libomp');
	my ($before) = slurp($SOURCE) =~ m{(.*)/\* copying \*/}s;
	is(count_bursts(source => 'needs.c:' . (1 + $before =~ tr/\n//)), 1, 'and has its own line');
};

done_testing;
