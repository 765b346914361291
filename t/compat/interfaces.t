# The release's flags, groups, views, Paraver types and JSON keys are all still there.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use JSON::PP qw(decode_json);
use Test::More;

use Ptprv::Cluster;
use Ptprv::Release;
use Ptprv::Script;
use Ptprv::Simulator;
use Ptprv::Summary qw(add_marks);
use Ptprv::Test;

# Each flag, with its short form and the way in which it takes a value, as in "-o, --output VALUE".
sub flags_in ($help) {
	my @flags = $help =~ /^ {2,6}((?:-\w, )?-\S+(?: \S+)?)/mg;
	return [map { (s/\A-\w, //r, $_) } map { s/\A(?:-\w, )?\S+ \K\S+/VALUE/r =~ s/\[(=?).*\]/[$1VALUE]/r } @flags];
}

sub groups_in ($help) { return [($help =~ s/.*^Groups:\n//msr) =~ /^  (\S+)/mg] }

sub views_in ($list) {
	my ($view, @listed);
	for my $line (split /\n/, $list) {
		push @listed, $view = $1 if $line =~ /^(\S+)/;
		push @listed, "$view $1" if $line =~ /^ +(\d+ .*)/;
	}
	return \@listed;
}

my ($help, $old_help) = (record('--help')->{out}, old_record('--help')->{out});
has_all(flags_in($help), flags_in($old_help), "pt-record's flags");
has_all(groups_in($help), groups_in($old_help), 'and groups');
has_all(flags_in(report('--help')->{out}), flags_in(old_report('--help')->{out}), "pt-report's flags");
has_all(views_in(report('--list-views')->{out}), views_in(old_report('--list-views')->{out}),
	'and views, with their types');

# A table shows its keys only if it has a row, and these inputs together give every table one.
sub scripted () {
	my $data = Ptprv::Script->new->process('pt-record' => 5)->process(app => 10, 11)->side(program => 10, -1);
	$data->run(100, 0, 5)->run(200, 0, 10)->wake(300, 0, 11)->run(5000, 0, 11, 'R')->run(5500, 1, 10);
	$data->round->lost([9000, 1, 10, 10], 3)->run(9500, 0, 0);
	add_marks($data, 10, 10 => [(map { ([$_, begin => 'step'], [$_ + 50, 'end']) } 400, 500, 600),
		[700, wait => 'barrier'], [800, 'end'], [900, begin => 'step'], [6000, 'end']]);
	return $data->save('scripted.data');
}

sub node ($host) { return Ptprv::Cluster->new(host => $host)->works(1000)->reads(0)->save("$host.data") }

my %INPUTS = (
	'the example' => [released('examples/power.data')],
	'a simulated machine' => [Ptprv::Simulator->new(overflows => 1)->run(1000)->finish->data->save('simulated.data')],
	'a script' => [scripted()],
	'two nodes' => [node('a'), node('b')],
);

# recordings.t has the energy counter.
my %has_rows = (energy => 1);
for my $name (sort keys %INPUTS) {
	subtest $name => sub {
		my (undef, @tables) = opens_whole(@{ $INPUTS{$name} });
		$has_rows{$_} = 1 for @tables;
	};
}
my $summary = decode_json(old_report(qw(scripted.data --summary=json))->{out});
is_deeply([grep { ref $summary->{$_} && !$has_rows{$_} } sort keys %$summary], [], 'no table went unchecked');

done_testing;
