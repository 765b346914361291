# pt-record --stacks on a program whose stacks are known, which is built without frame pointers.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use File::Copy qw(copy);
use List::Util qw(first sum0 uniq);
use POSIX qw(uname);
use Test::More;

use Ptprv::Live;
use Ptprv::Marked;
use Ptprv::Stacks;
use Ptprv::Summary;
use Ptprv::Test;

fails_with(record(qw(--stacks=100 true)), 2, qr/--stacks takes a size from 512 to 64K/, 'too small a copy');
fails_with(record(qw(--stacks -a)), 2, qr/--stacks needs a program/, "nobody's stacks");
if (why_not_live()) {
	done_testing;
	exit;
}

my $SOURCE = source('t/marked/stacks.c');
my $program = compile($SOURCE, flags => [qw(-g -pthread -fomit-frame-pointer -fno-ipa-cp -fno-ipa-sra)]);
my $has_cgroups = record(qw(-a --stacks --dry-run true))->{out} =~ / -G /;

sub line_of ($comment) { return 'stacks.c:' . (1 + (slurp($SOURCE) =~ /\A(.*)\Q$comment/s)[0] =~ tr/\n//) }

sub check_locks (@options) {
	plan skip_all => 'there can be no cgroup' if @options && !$has_cgroups;
	my $other = start(qw(sh -c), 'while :; do sleep 0.01; done');
	my $waited = record_marks('--stacks', @options, $program, 'locks')->{out};
	kill TERM => $other->{pid} and finish($other);
	my $summary = summary('perf.data');
	my $row = first { ($_->{function} // '') eq 'update_table' } @{ $summary->{blocking} };
	is_deeply([@$row{qw(source call futex threads waker_function waker_source)}],
		[line_of('waits here'), 'futex', 'hot', 3, 'update_table', line_of('wakes here')], 'where the workers wait, and for whom');
	my $found = sum0 @$row{qw(total_ns queued_ns cpu_ns)};
	cmp_ok(abs($found / $waited - 1), '<', 0.05, "for as long as their own timers say: $found ns for " . (0 + $waited));
	my %in_program = map { $_->{tid} => 1 } @{ $summary->{threads} };
	is_deeply([grep { !$in_program{$_} } uniq run(qw(perf script --no-inline -F), 'tid,ip')->{out} =~ /^ *(\d+) *\n\t/mg], [],
		'no other process has a stack in the file');
	same_stacks('perf.data');
	same_top_functions('perf.data', $summary, 0.1);
	return;
}

subtest 'a lock' => \&check_locks;
subtest 'a lock, with -a' => \&check_locks, '-a';

# The program's own functions on each path that blocked in nap().
sub naps (@args) {
	my $own = qr/\[cut short\]|main|descend|interrupted|handle|aligned|keeps_secret|bare|framed|nap/;
	return [sort +uniq map { join ' ', grep { /\A$own\z/ } split /;/ } grep { /;nap;.*\[blocked\]/ } keys %{ folded(@args) }];
}

subtest 'frames of every kind' => sub {
	plan skip_all => 'some of them are written for x86-64' if (uname())[4] ne 'x86_64';
	my @paths = ('[cut short] bare nap', map { "main $_ nap" } 'aligned', 'framed', 'interrupted handle', 'keeps_secret');
	copy($program, 'app') and chmod 0755, 'app';
	record_marks(qw(--stacks ./app));
	my @before = map { report($_, 'perf.data')->{out} } qw(--stacks --summary=json);
	is_deeply([map { s/(?: descend){15,17}/ descend.../r } @{ naps('perf.data') }], [sort @paths, '[cut short] descend... nap'],
		'are unwound, or marked as cut short');
	like($before[0], qr/^\t *ffff\w+ \w*schedule\w* \(\[kernel\.kallsyms\]\)$/m, "the kernel's have names")
		if slurp('/proc/kallsyms') !~ /\A0{16}/;

	unlink 'app';
	mkdir 'empty';
	spew('elsewhere.data', slurp('perf.data') =~ s/boot\0\K\w/x/r);
	is_deeply([map { report($_, qw(--symfs empty elsewhere.data))->{out} } qw(--stacks --summary=json)], \@before,
		'alike on another machine, which has none of the files');

	my $secret = 'ADGJMPSV' x 2;
	ok(index(slurp('perf.data'), $secret) >= 0, "the recording has the program's data");
	convert('perf.data', map { ('-o', "out.$_") } qw(html json pftrace folded));
	is_deeply([grep { index($_, $secret) >= 0 } @before, map { slurp($_) } grep { -f } glob 'out.* out.cfg/*'], [], 'and no output has');

	record_marks('--stacks=64K', '-z', $program);
	is_deeply(naps('perf.data'), [sort @paths, 'main' . ' descend' x 41 . ' nap'], 'a larger copy has the deep one whole');
};

subtest 'plain perf' => sub {
	my $framed = compile($SOURCE, flags => [qw(-g -pthread -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -fno-ipa-cp)]);
	for my $case ([$program, '--call-graph=dwarf'], [$framed, '-g']) {
		run(qw(perf record -q -m 8M -F 1000 -e cpu-clock), $case->[1], $case->[0]);
		same_stacks('perf.data', 1);
		same_top_functions('perf.data', my $summary = summary('perf.data'), 0.1);
		like($summary->{finding}, qr/\A\d+% of the CPU time is in spin \(stacks\.c:\d+\)/, "the finding, with $case->[1]");
	}
	unlink $framed;
	ok((grep { /;main;spin\z/ } keys %{ folded('perf.data') }), "a binary that is gone is found in perf's cache");
};

subtest 'a binary that does not last the run' => sub {
	my $plain = compile($SOURCE, flags => ['-pthread', '-Wl,--build-id=none']);
	for my $case (['rm app', qr/app is gone/], ['sleep 0.1; rm app; cp /bin/sh app', qr/app is not the build that was recorded/]) {
		fails_with(record_marks(qw(--stacks --only sched sh -c), "cp $plain app; ./app; $case->[0]"), 0, $case->[1], $case->[0]);
	}
};

subtest 'without privilege' => sub {
	my @nobody = qw(setpriv --reuid=65534 --regid=65534 --clear-groups);
	plan skip_all => 'nobody may record nothing here' if run(@nobody, qw(perf stat -e cpu-clock:u true))->{status};
	mkdir 'open' and chmod 0777, 'open' and chmod 0755, '.';
	copy($_, 'open') for built('bin/pt-record'), compile($SOURCE, flags => ['-pthread'], libs => []);
	chmod 0755, my ($own) = glob 'open/marked*';
	chmod 0755, 'open/pt-record';
	run(@nobody, qw(open/pt-record --stacks -o open/perf.data), $own);
	ok((grep { /;main;spin\z/ } keys %{ folded('open/perf.data') }), 'samples have their stacks');
};

subtest 'a container' => sub {
	plan skip_all => 'there can be no namespaces' if run(qw(unshare -mpf true))->{status};
	spew('jit.c', <<~'END');
		#include <stdio.h>
		#include <sys/mman.h>
		#include <time.h>
		#include <unistd.h>
		int main(void)
		{
			char *code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
			FILE *map = fopen("/tmp/perf-1.map", "w");

			fprintf(map, "%p 14 generated loop\n", code);
			fclose(map);
			/* It sets the frame pointer, and counts down. */
			__builtin_memcpy(code, "\x55\x48\x89\xe5\xb9\0\0\0\1\xff\xc9\x75\xfc\x5d\xc3", 15);
			while (clock() < 1.2 * CLOCKS_PER_SEC)
				((void (*)(void))code)();
		}
		END
	plan skip_all => 'its generated code is for x86-64' if (uname())[4] ne 'x86_64';
	record_marks(qw(--stacks --only sched unshare -mpf sh -c), 'exec 3<"$0"; mount -t tmpfs none /tmp && cat <&3 >/tmp/app && chmod +x /tmp/app && exec /tmp/app',
		compile('jit.c', libs => []));
	ok((grep { /;main;generated loop\z/ } keys %{ folded('perf.data') }), 'has its own files, and its own pid in the name of its map');
	mkdir 'jail';
	fails_with(record_marks(qw(--stacks --only sched unshare -m sh -c), 'mount -t tmpfs none jail && cp "$0" jail/app && chroot jail /app 1 && umount jail',
		compile(spew('wait.c', "#include <time.h>\nint main(void) { while (clock() < 1.2 * CLOCKS_PER_SEC); }"), libs => ['-static'])),
		0, qr/\A\z/, 'the recorder keeps no mount busy');
	ok((grep { /;main;clock\b/ } keys %{ folded('perf.data') }), 'and yet has the names');
};

done_testing;
