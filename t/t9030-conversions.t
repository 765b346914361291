# Conversions that run at once in one process give what each gives alone: the same files, text,
# messages and status. CI also runs this under ThreadSanitizer.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Digest::MD5 qw(md5_hex);
use File::Path qw(remove_tree);
use Test::More;

use Ptprv::GpuLog qw(iteration kernel log_text);
use Ptprv::Nanos6;
use Ptprv::Script;
use Ptprv::Simulator;
use Ptprv::Summary;
use Ptprv::Test;

my $long = Ptprv::Simulator->new(cpus => 4, threads => 8, ptwrites => 4);
$long->tile(2000, 20_000);
$long->data->save('long.data');
Ptprv::Simulator->new(overflows => 1, pt => { timing => 'mtc' })->run(3000)->finish->data->save('lossy.data');

my $marked = Ptprv::Script->new->process(app => 10)->run(100, 0, 10)->calls(200, 0, 5000)->run(200_000, 0, 0);
add_marks($marked, 10, 10 => [map { ([1000 * $_, begin => 'step'], [1000 * $_ + 5 * $_, 'end']) } 1 .. 150]);
$marked->save('marked.data');

my $nanos6 = Ptprv::Nanos6->new;
$nanos6->outside(5, 100, "external_thread_$_", 100) for qw(create resume);
$nanos6->outside($_, 100, task_label => "task $_", "a.c:$_", $_) for 10 .. 200;
my $ctf = $nanos6->save('nanos6');

spew 'gpu.json', log_text({}, iteration(5, 10, 20, 900, 910, 920), kernel('k', 64, [30, 40, 800], [100, 300, 0]));
spew 'wrong.data', 'PERFILE2', 'x' x 200;

# Each conversion writes into a folder that is named by its number.
sub arguments ($number, $command) { return map { s/\A\@/$number\//r } split ' ', $command }

sub result ($number, $status, $out, $err) {
	my %files = map { $_ => md5_hex(slurp($_)) } grep { -f } glob "$number/* $number/*/*";
	remove_tree($number, { keep_root => 1 });
	return { status => $status, out => md5_hex($out), err => $err, files => \%files };
}

sub agree ($name, @commands) {
	my @numbers = 1 .. @commands;
	my @lists = map { [arguments($_, $commands[$_ - 1])] } @numbers;
	mkdir for @numbers;
	my @alone = map { result($_, report(@{ $lists[$_ - 1] })->@{qw(status out err)}) } @numbers;
	my $run = run(built('t/together'), map { ('--', @$_) } @lists);
	my @statuses = split /\n/, $run->{out};
	is "$run->{status} $run->{err}", '0 ', "$name: the process ends well";
	is_deeply [map { result($_, $statuses[$_ - 1], slurp("$_.out"), slurp("$_.err")) } @numbers], \@alone,
		"$name: each gives what it gives alone";
	return @alone;
}

my $EVERYTHING = '-o @t.prv -o @z.prv.gz -o @t.json -o @t.html --summary=json';

my @same = agree('one input twice', ("long.data -j 3 $EVERYTHING") x 2);
is_deeply [map { $_->{status} } @same], [0, 0], 'both succeed';
cmp_ok scalar keys %{ $same[0]{files} }, '>', 20, 'and write their files';

my @different = agree('different inputs', "lossy.data -j 2 $EVERYTHING",
	'marked.data -j 2 --region step@slowest --event raw_syscalls:sys_enter.id -o @t.prv');
like $different[0]{err}, qr/warning/, 'one has warnings';
unlike $different[1]{err}, qr/warning/, 'which the other does not get';

agree('text', 'long.data --text', 'marked.data --text --anonymize');
agree("Nanos6's traces", ("$ctf -o \@t.prv") x 2);
agree('GPU logs', ('gpu.json -o @t.prv') x 2);

my @failed = agree('two fail', 'wrong.data -o @t.prv', 'long.data -o @t.prv', 'lossy.data --strict -o @t.prv');
is_deeply [map { "$_->{status} " . !!%{ $_->{files} } } @failed], ['1 ', '0 1', '1 '],
	'and only the one that succeeds has files';

done_testing;
