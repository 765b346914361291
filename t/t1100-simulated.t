# On simulated machines, stock perf and --text tell the truth, and so does every view of the trace.
use v5.32;
use warnings;

use Test::More;

use Ptprv::Oracle;
use Ptprv::Simulator;
use Ptprv::Test;
use Ptprv::Truth;

my $CYC_SLACK_NS = 5;

# PTPRV_SEED=N tries other runs.
my $seed = $ENV{PTPRV_SEED} // 1;
my @MACHINES = (
	['TSC alone', pt => { timing => 'tsc' }],
	['MTC, and a TSC past 56 bits', pt => { timing => 'mtc', start => 3 << 56 }],
	['CYC', pt => { timing => 'cyc' }],
	['CYC with a long MTC period', pt => { mtc_period => 9 }, pace => 40_000],
	['a whole crystal ratio', pt => { timing => 'mtc', ctc_n => 100, ctc_d => 1 }],
	['overflows', overflows => 1],
	['overflows with MTC', overflows => 1, pt => { timing => 'mtc' }],
	['no switch records', switch_records => 0],
	['no power events', power => 0],
	['no PT', pt => undef, switch_records => 0],
);

for my $machine (@MACHINES) {
	my ($name, %options) = @$machine;
	subtest $name => sub {
		my $simulator = Ptprv::Simulator->new(seed => $seed++, %options)->run(2000)->finish;
		my $path = $simulator->data->save('perf.data');
		my $with_cyc = ($options{pt}{timing} // 'cyc') eq 'cyc';
		my $truth = Ptprv::Truth->new($simulator, $with_cyc ? $CYC_SLACK_NS : 0);

		$truth->check_perf([perf_events($path)], 'perf script');
		$truth->check_events([our_events($path)], '--text');
		my $trace = convert($path, '--all-threads');
		is scalar $trace->rows(2), 7, 'every thread has a row';
		like $trace->{err}, $options{overflows} ? qr/PT overflow/ : qr/\A(?!.*warning)/s,
			'only loss is warned of';
		$truth->check_trace($trace);
	};
}

subtest "the program's threads alone" => sub {
	my $simulator = Ptprv::Simulator->new(seed => $seed, cpus => 2, pt => { timing => 'tsc' });
	my $trace = convert($simulator->run(2000)->finish->data->save('perf.data'));
	same_list [map { $_->{name} } $trace->rows(2)], [map { "solver $_" } 1000 .. 1004], 'rows';
	Ptprv::Truth->new($simulator)->check_trace($trace);
};

done_testing;
