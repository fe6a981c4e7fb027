# Nine placements and three walking subjects. These are the defaults.
{}
